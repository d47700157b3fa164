package sendpath_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// squeezed returns the files with an extension, with white space made uniform.
func squeezed(t *testing.T, ext string) map[string]string {
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ext {
			return err
		}
		text, err := os.ReadFile(path)
		files[path] = strings.Join(strings.Fields(string(text)), " ")
		return err
	}))
	return files
}

// eachMatch calls f with the first group of every match in every page.
func eachMatch(t *testing.T, pages map[string]string, pattern string, f func(page, match string)) {
	re, matches := regexp.MustCompile(pattern), 0
	for page, text := range pages {
		for _, m := range re.FindAllStringSubmatch(text, -1) {
			f(page, m[1])
			matches++
		}
	}
	require.NotZero(t, matches)
}

func TestDocsCiteCodeTestsAndFilesThatExist(t *testing.T) {
	if _, err := os.Stat("benchmarks"); err != nil {
		t.Skip("a module zip lacks the nested modules, which the docs cite")
	}
	pages := squeezed(t, ".md")
	var code strings.Builder
	for _, text := range squeezed(t, ".go") {
		code.WriteString(text)
	}
	eachMatch(t, pages, "```go (.*?) ```", func(page, snippet string) {
		assert.True(t, strings.Contains(code.String(), snippet), "%s: no Go file has %s", page, snippet)
	})
	eachMatch(t, pages, "`((?:Test|Fuzz|Benchmark)[A-Z]\\w*)`", func(page, name string) {
		assert.True(t, strings.Contains(code.String(), "func "+name+"("), "%s: there is no %s", page, name)
	})
	eachMatch(t, pages, `\]\(([^:)#]+)[)#]`, func(page, link string) {
		_, err := os.Stat(filepath.Join(filepath.Dir(page), link))
		assert.NoError(t, err, page)
	})
}
