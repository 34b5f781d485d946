package daemon

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// detachedVariable tells a process that Detach has started it, with a pipe as descriptor 3.
const detachedVariable = "WEFT_SM_DETACHED"

const startedWord = "started"

// Detach runs this program again, in a session of its own and without a terminal.
// It returns once that process has started, or with the reason why it did not.
func Detach() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	news, childEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer news.Close() //nolint:errcheck // only read
	child := &exec.Cmd{
		Path: self, Args: os.Args, Env: append(os.Environ(), detachedVariable+"=1"),
		ExtraFiles: []*os.File{childEnd}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := errors.Join(child.Start(), childEnd.Close()); err != nil {
		return err
	}
	word, err := io.ReadAll(news)
	switch {
	case err != nil || string(word) == startedWord:
		return err
	case len(word) == 0:
		return fmt.Errorf("the background process ended: %w", child.Wait())
	}
	_ = child.Wait() // so that the port is free again
	return errors.New(string(word))
}

// Detached returns nil unless Detach started this process. Otherwise it returns
// the function that reports how the start went, of which only the first call counts.
func Detached() func(error) {
	if os.Getenv(detachedVariable) == "" {
		return nil
	}
	news := os.NewFile(3, "the pipe to the foreground")
	return func(err error) {
		word := startedWord
		if err != nil {
			word = err.Error()
		}
		_, _ = news.WriteString(word) // fails once it is closed
		_ = news.Close()
	}
}

// writePID returns the function that removes the file again.
func writePID(path string) (remove func(), err error) {
	if path == "" {
		return func() {}, nil
	}
	err = replaceFile(path, readByAll, func(w *bufio.Writer) { _, _ = w.WriteString(strconv.Itoa(os.Getpid()) + "\n") })
	return func() { _ = os.Remove(path) }, err // whoever reads a stale one finds no process
}
