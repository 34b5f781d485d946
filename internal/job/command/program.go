package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/launch"
)

// find returns the absolute path of the program, or the name of a Go package.
// Like Open MPI, it tries PATH and then the working directory.
func (p *program) find(env []string) (path string, isPackage bool, err error) {
	name := p.args[0]
	var dirs []string
	if !strings.Contains(name, "/") {
		var search string
		for _, variable := range env {
			if value, ok := strings.CutPrefix(variable, "PATH="); ok {
				search = value
			}
		}
		dirs = slices.Concat(filepath.SplitList(p.path), filepath.SplitList(search))
	}
	if dirs = append(dirs, p.dir, ""); filepath.IsAbs(name) {
		dirs = []string{""}
	}
	status, problem := launch.StatusNotFound, "no such program"
	for i, dir := range dirs {
		if path = name; dir != "" {
			path = dir + "/" + name
		}
		if !filepath.IsAbs(path) {
			cwd, err := os.Getwd()
			if err != nil {
				return "", false, err
			}
			path = cwd + "/" + strings.TrimPrefix(path, "./") // cleaning would misread ".." after a link
		}
		info, err := os.Stat(path)
		switch onPath := i < len(dirs)-2; {
		case err != nil:
		case !onPath && isGoSource(path, info.IsDir()):
			return path, true, nil
		case info.IsDir():
			status, problem = launch.StatusCannotRun, "is a directory with no Go files"
		case unix.Access(path, unix.X_OK) != nil:
			status, problem = launch.StatusCannotRun, "is not executable"
		default:
			return path, false, nil
		}
	}
	if site, _, ok := strings.Cut(name, "/"); ok && status == launch.StatusNotFound && strings.Contains(strings.Trim(site, "."), ".") {
		if _, err := os.Stat(site); err != nil {
			return name, true, nil // an import path
		}
	}
	return "", false, &launch.Failure{Status: status, Lines: []string{fmt.Sprintf("%q: %s", name, problem)}}
}

func isGoSource(path string, isDir bool) bool {
	if !isDir {
		return strings.HasSuffix(path, ".go")
	}
	entries, _ := os.ReadDir(path) // what cannot be read cannot be built
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return strings.HasSuffix(e.Name(), ".go") })
}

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
