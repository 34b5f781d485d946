package capi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/test/built"
)

func TestMain(m *testing.M) { built.Main(m) }

// installed returns the path of a file in a freshly built tree.
func installed(t *testing.T, name string) string { return filepath.Join(built.Tree(t), name) }

// compile builds a file of testdata with mpicc, once.
func compile(t *testing.T, source string, flags ...string) string {
	t.Helper()
	program := filepath.Join(built.Scratch, strings.TrimSuffix(source, ".c")+strings.Join(flags, ""))
	built.Once(t, append([]string{installed(t, "bin/mpicc"), "-O1", "-Wall", "-Wextra", "-Werror", "-pthread", "-o", program, "testdata/" + source}, flags...)...)
	return program
}

// outcome is how a command ended.
type outcome struct {
	status         int
	stdout, stderr string
}

func (o outcome) String() string {
	return fmt.Sprintf("exit status %d\nstdout: %s\nstderr: %s", o.status, o.stdout, o.stderr)
}

// execute runs a command with more environment variables.
func execute(t *testing.T, environment []string, command ...string) outcome {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = append(os.Environ(), environment...), &stdout, &stderr, time.Second
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func launch(t *testing.T, environment []string, ranks int, command ...string) outcome {
	t.Helper()
	return execute(t, environment, append([]string{installed(t, "bin/mpirun"), "-n", strconv.Itoa(ranks)}, command...)...)
}

// bothWays runs a test with and without the trampoline.
func bothWays(t *testing.T, name string, test func(t *testing.T, environment []string)) {
	for way, setting := range map[string]string{"trampoline": "true", "cgo": "false"} {
		t.Run(name+"/"+way, func(t *testing.T) { test(t, []string{"WEFT_FAST_CALLS=" + setting}) })
	}
}

// passes checks that every rank reached the end of its case, and nothing complained.
func (o outcome) passes(t *testing.T, ranks int) {
	t.Helper()
	if o.status != 0 || o.stderr != "" || o.stdout != strings.Repeat("ok\n", ranks) {
		t.Error(o)
	}
}

// fails checks a job's exit status, and that its errors hold each phrase.
func (o outcome) fails(t *testing.T, status int, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if o.status != status || !strings.Contains(o.stderr, phrase) {
			t.Errorf("want exit status %d and %q, got %v", status, phrase, o)
		}
	}
}

// runCases runs every case of a program in testdata, which lists them when given none.
func runCases(t *testing.T, source string, sizes ...int) {
	program := compile(t, source, "-lm")
	cases := strings.Fields(execute(t, nil, program).stdout)
	if len(cases) == 0 {
		t.Fatal("the program lists no cases")
	}
	for _, name := range cases {
		bothWays(t, name, func(t *testing.T, environment []string) {
			for _, ranks := range sizes {
				launch(t, environment, ranks, program, name).passes(t, ranks)
			}
		})
	}
}
