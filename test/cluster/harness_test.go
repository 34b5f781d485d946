// Package cluster tests jobs across hosts, on the rigs of ../rigs. They need root.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/weft/weft/test/built"
)

// scratch holds the tree that the tests build, and their programs.
var scratch string

func TestMain(m *testing.M) {
	if directory := os.Getenv(insideVariable); directory != "" {
		scratch = directory
		m.Run()
		return
	}
	var err error
	if scratch, err = os.MkdirTemp("", "weft-cluster"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	m.Run()
}

func tool(name string, args ...string) error {
	if output, err := exec.Command(name, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w\n%s", name, strings.Join(args, " "), err, output)
	}
	return nil
}

var buildTree = sync.OnceValue(func() error {
	if os.Getenv(insideVariable) != "" {
		return nil
	}
	return errors.Join(
		built.Into(scratch+"/weft", "../.."),
		tool("go", "build", "-buildvcs=false", "-o", scratch+"/weft/bin/", "../../cmd/weft/testdata/rank"))
})

// tree returns the prefix of a freshly built tree. Its bin also has the launcher's scriptable rank.
func tree(t *testing.T) string {
	t.Helper()
	if err := buildTree(); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(scratch, "weft")
}

// compile builds a C file of testdata with mpicc, once.
func compile(t *testing.T, source string) string {
	t.Helper()
	program := filepath.Join(scratch, strings.TrimSuffix(source, ".c"))
	if _, err := os.Stat(program); err != nil {
		if err := tool(tree(t)+"/bin/mpicc", "-O1", "-Wall", "-Wextra", "-Werror", "-pthread", "-o", program, "testdata/"+source); err != nil {
			t.Fatal(err)
		}
	}
	return program
}

// needs skips the test unless the programs are installed.
func needs(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		_, err := exec.LookPath(program)
		lacking(t, err)
	}
}

func lacking(t *testing.T, err error) {
	t.Helper()
	if err != nil && os.Getenv("WEFT_REQUIRE_PEERS") == "1" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

// rig returns the path of a rig, or skips the test if it cannot run here.
func rig(t *testing.T, name string) string {
	t.Helper()
	needs(t, map[string][]string{
		"ssh-cluster":   {"/usr/sbin/sshd", "ssh", "ip", "nft"},
		"slurm-cluster": {"slurmctld", "slurmd", "srun", "munged", "ip", "nft"},
		"rxe-guest":     {"qemu-system-x86_64", "busybox", "cpio", "modprobe", "rdma", "ibv_devinfo"},
	}[name]...)
	if os.Geteuid() != 0 {
		lacking(t, errors.New("the rigs need root"))
	} else if name != "rxe-guest" {
		lacking(t, tool("unshare", "--net", "--mount", "--pid", "--fork", "true"))
	}
	path, err := filepath.Abs("../rigs/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// command is one that finds the tree's programs first, and that ends with the test.
func command(t *testing.T, limit time.Duration, name string, args ...string) *exec.Cmd {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = append(os.Environ(), "PATH="+tree(t)+"/bin:"+os.Getenv("PATH"))
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 3*time.Second
	return cmd
}

func outcome(t *testing.T, cmd *exec.Cmd) (output string, status int) {
	t.Helper()
	text, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return string(text), cmd.ProcessState.ExitCode()
}

// inRig runs a bash script in a fresh rig, and returns all that it printed.
func inRig(t *testing.T, name, script string) (output string, status int) {
	t.Helper()
	return outcome(t, command(t, 5*time.Minute, rig(t, name), "bash", "-c", script))
}

// insideVariable is set, to the scratch directory, for a test that has been started again inside a rig.
const insideVariable = "WEFT_TEST_INSIDE"

// inside reports whether the test is running on the head of a rig. If not, it has
// been run there, in a process of its own, and should return.
func inside(t *testing.T, name string) bool {
	t.Helper()
	if os.Getenv(insideVariable) != "" {
		return true
	}
	path := rig(t, name)
	tree(t)
	t.Parallel() // most of its time is spent waiting
	cmd := command(t, 5*time.Minute, path, os.Args[0], "-test.v", "-test.run", "^"+t.Name()+"$")
	cmd.Env = append(cmd.Env, insideVariable+"="+scratch)
	output, status := outcome(t, cmd)
	if t.Log(output); status != 0 || !strings.Contains(output, "--- PASS: "+t.Name()) {
		t.Errorf("it failed in %s with status %d", name, status)
	}
	return false
}
