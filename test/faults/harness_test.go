package faults

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weft/weft/test/built"
)

func TestMain(m *testing.M) { built.Main(m) }

// bin returns the path of one of the tree's programs.
func bin(t *testing.T, name string) string { return filepath.Join(built.Tree(t), "bin", name) }

// compile builds a file of testdata, once, and returns the program.
func compile(t *testing.T, source string, flags ...string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + source)
	if err != nil {
		t.Fatal(err)
	}
	program := filepath.Join(built.Scratch, strings.TrimSuffix(source, filepath.Ext(source)))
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
		built.Needs(t, "gfortran")
		words = append([]string{bin(t, "mpifort"), "-g", "-J", built.Scratch, "-o", program, "testdata/" + source}, flags...)
	}
	built.Once(t, words...)
	return program
}

// weft returns a command of the tree's, which ends with the test.
func weft(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	cmd := built.Command(t, 2*time.Minute, bin(t, "weft"), args...)
	cmd.Dir = t.TempDir()
	return cmd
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
