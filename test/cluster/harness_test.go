// Package cluster tests jobs across hosts, on the rigs of ../rigs. They need root.
package cluster

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/test/built"
)

func TestMain(m *testing.M) { built.Main(m) }

// tree returns the prefix of a freshly built tree. Its bin also has the launcher's scriptable rank.
func tree(t *testing.T) string {
	t.Helper()
	prefix := built.Tree(t)
	if os.Getenv(built.ScratchVariable) == "" {
		built.Once(t, "go", "build", "-buildvcs=false", "-o", prefix+"/bin/", "../../cmd/weft/testdata/rank")
	}
	return prefix
}

// compile builds a C file of testdata with mpicc, unless that was done outside the rig.
func compile(t *testing.T, source string) string {
	t.Helper()
	program := filepath.Join(built.Scratch, strings.TrimSuffix(source, ".c"))
	if _, err := os.Stat(program); err != nil || os.Getenv(built.ScratchVariable) == "" {
		built.Once(t, tree(t)+"/bin/mpicc", "-O1", "-Wall", "-Wextra", "-Werror", "-pthread", "-o", program, "testdata/"+source)
	}
	return program
}

// rig returns the path of a rig, or skips the test if it cannot run here.
func rig(t *testing.T, name string) string {
	t.Helper()
	built.Needs(t, map[string][]string{
		"ssh-cluster":   {"/usr/sbin/sshd", "ssh", "ip", "nft"},
		"slurm-cluster": {"slurmctld", "slurmd", "srun", "munged", "ip", "nft"},
		"rxe-guest":     {"qemu-system-x86_64", "busybox", "cpio", "modprobe", "rdma", "ibv_devinfo"},
	}[name]...)
	if os.Geteuid() != 0 {
		built.Lacking(t, errors.New("the rigs need root"))
	} else if name != "rxe-guest" {
		_, err := built.Tool("unshare", "--net", "--mount", "--pid", "--fork", "true")
		built.Lacking(t, err)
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
	path := "PATH=" + tree(t) + "/bin:" + os.Getenv("PATH") // before the clock starts
	cmd := built.Command(t, limit, name, args...)
	cmd.Env = append(os.Environ(), path)
	return cmd
}

// inRig runs a bash script in a fresh rig, and returns all that it printed.
func inRig(t *testing.T, name, script string) (output string, status int) {
	t.Helper()
	return built.Outcome(t, command(t, 5*time.Minute, rig(t, name), "bash", "-c", script))
}

// inside reports whether the test is running on the head of a rig. If not, it has
// been run there, in a process of its own, and should return.
func inside(t *testing.T, name string) bool {
	t.Helper()
	if os.Getenv(built.ScratchVariable) != "" {
		return true
	}
	path := rig(t, name)
	tree(t)
	t.Parallel() // most of its time is spent waiting
	cmd := command(t, 5*time.Minute, path, os.Args[0], "-test.v", "-test.run", "^"+t.Name()+"$")
	cmd.Env = append(cmd.Env, built.ScratchVariable+"="+built.Scratch)
	output, status := built.Outcome(t, cmd)
	if t.Log(output); status != 0 || !strings.Contains(output, "--- PASS: "+t.Name()) {
		t.Errorf("it failed in %s with status %d", name, status)
	}
	return false
}
