package built

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Tool runs a command, and returns all that it printed. So does its error.
func Tool(name string, args ...string) (string, error) {
	output, err := exec.Command(name, args...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s", name, strings.Join(args, " "), err, output)
	}
	return string(output), err
}

var runs sync.Map // of functions that run once, by their commands

// Once runs a command that must succeed, such as a compiler, unless a test already has.
func Once(t testing.TB, command ...string) {
	t.Helper()
	run, _ := runs.LoadOrStore(strings.Join(command, "\x00"), sync.OnceValue(func() error {
		_, err := Tool(command[0], command[1:]...)
		return err
	}))
	if err := run.(func() error)(); err != nil {
		t.Fatal(err)
	}
}

// Command returns one that is told to end at a limit, or with the test.
func Command(t testing.TB, limit time.Duration, name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 10*time.Second
	return cmd
}

// Outcome runs a command that may fail.
func Outcome(t testing.TB, cmd *exec.Cmd) (output string, status int) {
	t.Helper()
	text, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return string(text), cmd.ProcessState.ExitCode()
}

// Needs is Lacking unless the programs are installed.
func Needs(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		_, err := exec.LookPath(program)
		Lacking(t, err)
	}
}

// Lacking skips the test if err says that a peer is missing, or fails it under WEFT_REQUIRE_PEERS=1.
func Lacking(t testing.TB, err error) {
	t.Helper()
	if err != nil && os.Getenv("WEFT_REQUIRE_PEERS") == "1" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}
