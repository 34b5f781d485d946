package manual

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/weft/weft/test/built"
)

var (
	prefix = flag.String("prefix", "", "a built tree to test, in place of a fresh one")
	// scratch holds the tree that the tests build, and the programs that pages take for granted.
	scratch string
)

func TestMain(m *testing.M) {
	scratch = must(os.MkdirTemp("", "weft-manual"))
	defer func() { _ = os.RemoveAll(scratch) }()
	m.Run()
}

func output(name string, args ...string) (string, error) {
	text, err := exec.Command(name, args...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s", name, strings.Join(args, " "), err, text)
	}
	return string(text), err
}

func run(t *testing.T, name string, args ...string) string {
	t.Helper()
	text, err := output(name, args...)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

var buildTree = sync.OnceValues(func() (tree string, err error) {
	if tree = scratch + "/tree"; *prefix == "" {
		err = built.Into(tree, root)
	} else {
		tree, err = must(filepath.Abs(*prefix)), built.Watch(root)
	}
	if err == nil {
		_, err = output(tree+"/bin/mpicc", "-o", scratch+"/solver", "testdata/solver.c")
	}
	if err == nil {
		_, err = output(tree+"/bin/weft", "fabric", "gen", "fat-tree:72", "-o", scratch+"/cluster.net")
	}
	return tree, err
})

// bin returns the directory of the tree's programs.
func bin(t *testing.T) string {
	t.Helper()
	tree, err := buildTree()
	if err != nil {
		t.Fatal(err)
	}
	return tree + "/bin"
}

// needs skips the test unless a program is installed.
func needs(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil && os.Getenv("WEFT_REQUIRE_PEERS") == "1" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}
