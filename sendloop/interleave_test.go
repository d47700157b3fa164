package sendloop_test

import (
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// redirects turn every synchronising operation in the package's source into a
// step of the explorer in testdata/interleave. They keep line numbers.
var redirects = []struct{ from, to string }{
	{`"sync"`, `sync "interleave/sim"`},
	{`"sync/atomic"`, `atomic "interleave/sim"`},
	{`select \{(\s+)case (\S+) <- struct\{\}\{\}:(\s+)default:`, `{${1}trySend($2)$3`},
	{`select \{(\s+)case <-(\S+):([^:]+)case <-(\S+):`, `switch receive($2, $4) {${1}case 0:${3}default:`},
	{`done := make\(chan struct\{\}\)([^&]+)&done`, `done := ownChannel()${1}done`},
}

func TestEveryInterleaving(t *testing.T) {
	module := t.TempDir()
	require.NoError(t, os.CopyFS(module, os.DirFS("testdata/interleave")))
	require.NoError(t, os.WriteFile(filepath.Join(module, "go.mod"), []byte("module interleave\ngo 1.25\n"), 0o600))

	pkg, err := build.ImportDir(".", 0)
	require.NoError(t, err)
	for _, name := range pkg.GoFiles {
		source, err := os.ReadFile(name)
		require.NoError(t, err)
		for _, r := range redirects {
			source = regexp.MustCompile(r.from).ReplaceAll(source, []byte(r.to))
		}
		require.NotRegexp(t, `select \{|<-|\tgo `, string(source), "%s has a step that the explorer would not see", name)
		require.NoError(t, os.WriteFile(filepath.Join(module, "sendloop", name), source, 0o600))
	}

	cmd := exec.CommandContext(t.Context(), "go", "run", ".")
	cmd.Dir = module
	cmd.Env = append(cmd.Environ(), "GOWORK=off", "GOFLAGS=")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	t.Logf("\n%s", out)
}
