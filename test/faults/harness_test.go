package faults

import (
	"bufio"
	"context"
	"errors"
	"flag"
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

var (
	prefix = flag.String("prefix", "", "a built tree to test, in place of a fresh one")
	// scratch holds the tree that the tests build, and their programs.
	scratch string
)

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "weft-faults"); err != nil {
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

var buildTree = sync.OnceValues(func() (string, error) {
	if *prefix == "" {
		return scratch + "/weft", built.Into(scratch+"/weft", "../..")
	}
	tree, err := filepath.Abs(*prefix)
	return tree, errors.Join(err, built.Watch("../.."))
})

// bin returns the path of one of the tree's programs.
func bin(t *testing.T, name string) string {
	t.Helper()
	tree, err := buildTree()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(tree, "bin", name)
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

var builds sync.Map // of functions that build once, by the program's path

// compile builds a file of testdata, once, and returns the program.
func compile(t *testing.T, source string, flags ...string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + source)
	if err != nil {
		t.Fatal(err)
	}
	program := filepath.Join(scratch, strings.TrimSuffix(source, filepath.Ext(source)))
	var words []string
	switch filepath.Ext(source) {
	case ".go":
		words = append(append([]string{"go", "build", "-buildvcs=false", "-o", program}, flags...), "testdata/"+source)
	case ".c":
		compiler := "mpicc"
		if strings.Contains(string(text), "<shmem.h>") {
			compiler = "oshcc"
		}
		words = append([]string{bin(t, compiler), "-g", "-pthread", "-o", program, "testdata/" + source}, flags...)
	default:
		needs(t, "gfortran")
		words = append([]string{bin(t, "mpifort"), "-g", "-J", scratch, "-o", program, "testdata/" + source}, flags...)
	}
	build, _ := builds.LoadOrStore(program, sync.OnceValue(func() error { return tool(words[0], words[1:]...) }))
	if err := build.(func() error)(); err != nil {
		t.Fatal(err)
	}
	return program
}

// weft returns a command of the tree's, which ends with the test.
func weft(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	program := bin(t, "weft")
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = t.TempDir()
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 10*time.Second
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

// job is a command under way, whose output can be watched.
type job struct {
	*exec.Cmd
	lines  *bufio.Scanner
	output strings.Builder
}

func start(t *testing.T, cmd *exec.Cmd) *job {
	t.Helper()
	pipe, err := cmd.StdoutPipe()
	if cmd.Stderr = cmd.Stdout; err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	return &job{Cmd: cmd, lines: bufio.NewScanner(pipe)}
}

// await reads as far as a line that has some text, or with none to the end.
func (j *job) await(text string) bool {
	for j.lines.Scan() {
		if j.output.WriteString(j.lines.Text() + "\n"); text != "" && strings.Contains(j.lines.Text(), text) {
			return true
		}
	}
	return false
}

// end waits for the job, which it interrupts at a line that has some text, unless that is empty.
func (j *job) end(text string) (output string, status int) {
	if j.await(text) {
		_ = j.Process.Signal(syscall.SIGTERM) // if it has ended, its status tells
		j.await("")
	}
	_ = j.Wait()
	return j.output.String(), j.ProcessState.ExitCode()
}
