package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// builder builds Go packages into a directory that lasts as long as the job.
type builder struct {
	dir   string
	built map[string]string
}

func (b *builder) build(source string) (binary string, err error) {
	if binary, ok := b.built[source]; ok {
		return binary, nil
	}
	interrupted, stop := signal.NotifyContext(context.Background(), unix.SIGINT, unix.SIGTERM)
	defer stop()
	if b.dir == "" {
		if b.dir, err = os.MkdirTemp("", "weft-run-"); err != nil {
			return "", err
		}
		if b.dir, err = filepath.Abs(b.dir); err != nil {
			return "", err
		}
		b.built = map[string]string{}
	}
	binary = filepath.Join(b.dir, fmt.Sprint(len(b.built)), strings.TrimSuffix(filepath.Base(filepath.Clean(source)), ".go"))
	// From its own directory, a package builds in its own module wherever the user is.
	dir, target := "", source
	if strings.HasSuffix(source, ".go") {
		dir, target = filepath.Split(source)
	} else if filepath.IsAbs(source) {
		dir, target = source, "."
	}
	build := exec.CommandContext(interrupted, "go", "build", "-buildvcs=false", "-o", binary, target)
	build.Dir, build.Stderr = dir, os.Stderr
	build.Env = append(build.Environ(), "GOTMPDIR="+b.dir)
	if err := build.Run(); errors.Is(err, exec.ErrNotFound) {
		return "", fmt.Errorf("%s is a Go package, and there is no go on PATH to build it", source)
	} else if err != nil {
		return "", fmt.Errorf("cannot build %s: %w", source, err)
	}
	// For any other package, go build writes an archive.
	if unix.Access(binary, unix.X_OK) != nil {
		return "", fmt.Errorf("%s is not a main package", source)
	}
	b.built[source] = binary
	return binary, nil
}

func (b *builder) clean() {
	if err := os.RemoveAll(b.dir); err != nil {
		fmt.Fprintln(os.Stderr, "weft: warning:", err)
	}
}
