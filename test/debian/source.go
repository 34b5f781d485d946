// Package debian fetches other projects' test suites from Debian's source packages,
// into the user's cache. It needs no privileges, and leaves the machine's own lists
// of packages alone.
package debian

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Source is a directory in the upstream archive of a source package.
type Source struct {
	Suite            string // such as bookworm
	Package, Version string
	Directory        string // within the archive's top one; empty for all
}

// Command runs a program in a directory, and puts its output in its error.
func Command(ctx context.Context, dir, name string, args ...string) error {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", filepath.Base(name), err, output)
	}
	return nil
}

// Cache returns the directory that holds what has been fetched.
func Cache() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	cache = filepath.Join(cache, "weft-conformance")
	return cache, os.MkdirAll(cache, 0o755)
}

// Fetch returns where the directory is, after downloading it if need be.
func (s Source) Fetch(ctx context.Context) (string, error) {
	cache, err := Cache()
	if err != nil {
		return "", err
	}
	top := s.Package + "-" + s.Version
	kept := filepath.Join(cache, top)
	if _, err := os.Stat(kept); err == nil {
		return kept, nil
	}
	work, err := os.MkdirTemp(cache, "fetching")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(work) }()
	wanted := filepath.Join(top, s.Directory)
	if err := s.download(ctx, work, wanted); err != nil {
		return "", fmt.Errorf("fetching %s from Debian %s; without apt, copy it to %s: %w", wanted, s.Suite, kept, err)
	}
	return kept, os.Rename(filepath.Join(work, wanted), kept)
}

func (s Source) download(ctx context.Context, work, wanted string) error {
	list := "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian " + s.Suite + " main\n"
	if err := errors.Join(os.MkdirAll(work+"/lists/partial", 0o755), os.WriteFile(work+"/sources.list", []byte(list), 0o644)); err != nil {
		return err
	}
	private := []string{"-q", "-oDir::Etc::SourceList=" + work + "/sources.list", "-oDir::Etc::SourceParts=/dev/null", "-oDir::State::Lists=" + work + "/lists", "-oDir::Cache=" + work}
	for _, action := range []string{"update", "source --download-only " + s.Package} {
		if err := Command(ctx, work, "apt-get", append(private, strings.Fields(action)...)...); err != nil {
			return err
		}
	}
	archives, _ := filepath.Glob(fmt.Sprintf("%s/%s_%s.orig.tar.?z", work, s.Package, s.Version)) // the pattern is sound
	if len(archives) != 1 {
		return errors.New("the distribution has another version")
	}
	return Command(ctx, work, "tar", "xf", archives[0], wanted)
}
