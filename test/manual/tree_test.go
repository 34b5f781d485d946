package manual

import (
	"testing"

	"github.com/weft/weft/test/built"
)

func TestMain(m *testing.M) { built.Main(m) }

func run(t *testing.T, name string, args ...string) string {
	t.Helper()
	text, err := built.Tool(name, args...)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// bin returns the directory of the tree's programs, and makes the files that pages take for granted.
func bin(t *testing.T) string {
	t.Helper()
	programs := built.Tree(t) + "/bin"
	built.Once(t, programs+"/mpicc", "-o", built.Scratch+"/solver", "testdata/solver.c")
	built.Once(t, programs+"/weft", "fabric", "gen", "fat-tree:72", "-o", built.Scratch+"/cluster.net")
	return programs
}
