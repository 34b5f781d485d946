package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// release is the suite that the exceptions describe: that of Debian 12.
const release = "4.0.2"

func command(ctx context.Context, dir, name string, args ...string) error {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", filepath.Base(name), err, output)
	}
	return nil
}

// fetch returns the suite's directory. It needs no privileges, and leaves the
// machine's own lists of packages alone.
func fetch(ctx context.Context) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	cache = filepath.Join(cache, "weft-conformance")
	suite := filepath.Join(cache, "mpich-"+release)
	if _, err := os.Stat(suite); err == nil {
		return suite, nil
	}
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return "", err
	}
	work, err := os.MkdirTemp(cache, "fetching")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(work) }()
	if err := download(ctx, work); err != nil {
		return "", fmt.Errorf("fetching MPICH %s, which Debian 12 has; elsewhere, copy its test/mpi to %s: %w", release, suite, err)
	}
	return suite, os.Rename(filepath.Join(work, "mpich-"+release, "test", "mpi"), suite)
}

var binaryType = regexp.MustCompile(`(?m)^(Types:[ \t]*)?deb\b(-src)?( deb-src)?`)

func download(ctx context.Context, work string) error {
	if err := errors.Join(os.MkdirAll(work+"/lists/partial", 0o755), os.Mkdir(work+"/sources", 0o755)); err != nil {
		return err
	}
	for _, name := range []string{"/etc/apt/sources.list", "/etc/apt/sources.list.d/debian.sources"} {
		text, err := os.ReadFile(name)
		if err == nil {
			err = os.WriteFile(filepath.Join(work, "sources", filepath.Base(name)), binaryType.ReplaceAll(text, []byte("${1}deb-src")), 0o644)
		}
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	private := []string{"-q", "-oDir::Etc::SourceList=/dev/null", "-oDir::Etc::SourceParts=" + work + "/sources", "-oDir::State::Lists=" + work + "/lists", "-oDir::Cache=" + work}
	for _, action := range []string{"update", "source --download-only mpich"} {
		if err := command(ctx, work, "apt-get", append(private, strings.Fields(action)...)...); err != nil {
			return err
		}
	}
	return command(ctx, work, "tar", "xf", "mpich_"+release+".orig.tar.xz", "mpich-"+release+"/test/mpi")
}
