package counters_test

import (
	"go/build"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestEveryInterleaving runs the cases in testdata/interleave on a copy of the
// package whose atomics and mutexes are steps of an explorer.
func TestEveryInterleaving(t *testing.T) {
	redirect := strings.NewReplacer(`"sync"`, `sync "interleave/sim"`, `"sync/atomic"`, `atomic "interleave/sim"`)
	pkg, err := build.ImportDir(".", 0)
	require.NoError(t, err)
	files := map[string]string{"go.mod": "module interleave\ngo 1.25\n"}
	for _, name := range pkg.GoFiles {
		source, err := os.ReadFile(name)
		require.NoError(t, err)
		files["counters/"+name] = redirect.Replace(string(source))
	}

	cmd := exec.CommandContext(t.Context(), "go", "run", ".")
	cmd.Dir = t.TempDir()
	cmd.Env = append(cmd.Environ(), "GOWORK=off", "GOFLAGS=")
	require.NoError(t, os.CopyFS(cmd.Dir, os.DirFS("testdata/interleave")))
	require.NoError(t, os.CopyFS(cmd.Dir+"/sim", os.DirFS("../sendloop/testdata/interleave/sim")))
	for name, text := range files {
		require.NoError(t, os.WriteFile(cmd.Dir+"/"+name, []byte(text), 0o600))
	}
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	t.Logf("\n%s", out)
}
