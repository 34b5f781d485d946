package launch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/launch/abi"
	"github.com/weft/weft/internal/param"
)

// program is an App, made ready to run on this host.
type program struct {
	path, dir string
	env       []string // without what differs between ranks
	image     *os.File
}

func (n *node) prepareProgram(j *job, app *App) (*program, error) {
	p, err := n.findProgram(j, app)
	if err != nil {
		return p, err
	}
	return p, p.chooseFront(app)
}

func (n *node) findProgram(j *job, app *App) (p *program, err error) {
	p = &program{path: app.Path, dir: app.Dir, env: n.environment(j, app)}
	switch {
	case p.dir != "":
		if err := unix.Access(p.dir+"/.", unix.X_OK); err != nil {
			return nil, fmt.Errorf("cannot run in %s: %w", p.dir, err)
		}
	case unix.Access(app.Base+"/.", unix.X_OK) == nil:
		p.dir = app.Base
	case n.parent != nil:
		instead, _ := os.Getwd()
		p.env = append(withoutVariables(p.env, "PWD"), "PWD="+instead)
		n.tell(notice{fmt.Sprintf("warning: %s cannot be entered%s, so ranks there run in %s", app.Base, n.here(), instead)})
	}
	switch {
	case n.parent != nil && app.Image != nil:
		err = p.load(app.Image)
		n.symbols.AddCopy(p.path)
		return p, err
	case p.path != "" && unix.Access(p.path, unix.X_OK) == nil:
		return p, nil
	}
	var isPackage bool
	if p.path, isPackage, err = app.Find(p.env); isPackage {
		err = &Failure{StatusCannotRun, []string{fmt.Sprintf("%q is Go source; build it first", app.Args[0])}}
	}
	return p, err
}

// load keeps a copy of a program in memory, where even SIGKILL leaves nothing of it behind.
func (p *program) load(image []byte) error {
	fd, err := unix.MemfdCreate("weft-program", unix.MFD_CLOEXEC)
	if err != nil {
		return fmt.Errorf("no memory for a copy of the program: %w", err)
	}
	p.image, p.path = os.NewFile(uintptr(fd), "the copy of the program"), "/proc/"+strconv.Itoa(os.Getpid())+"/fd/"+strconv.Itoa(fd)
	_, err = p.image.Write(image)
	return err
}

func (p *program) close() {
	if p != nil && p.image != nil {
		_ = p.image.Close() // only memory
	}
}

// Find returns the absolute path of the program, or the name of a Go package.
// Like Open MPI, it tries PATH and then the working directory.
func (app *App) Find(env []string) (path string, isPackage bool, err error) {
	name := app.Args[0]
	var dirs []string
	if !strings.Contains(name, "/") {
		var search string
		for _, variable := range env {
			if value, ok := strings.CutPrefix(variable, "PATH="); ok {
				search = value
			}
		}
		dirs = slices.Concat(filepath.SplitList(app.Search), filepath.SplitList(search))
	}
	if dirs = append(dirs, app.Dir, ""); filepath.IsAbs(name) {
		dirs = []string{""}
	}
	status, problem := StatusNotFound, "no such program"
	for i, dir := range dirs {
		// Cleaning would misread ".." after a link.
		if path = strings.TrimPrefix(name, "./"); dir != "" {
			path = dir + "/" + path
		}
		if !filepath.IsAbs(path) {
			if app.Base == "" {
				continue
			}
			path = app.Base + "/" + strings.TrimPrefix(path, "./")
		}
		info, err := os.Stat(path)
		switch onPath := i < len(dirs)-2; {
		case err != nil:
		case !onPath && isGoSource(path, info.IsDir()):
			return path, true, nil
		case info.IsDir():
			status, problem = StatusCannotRun, "is a directory with no Go files"
		case unix.Access(path, unix.X_OK) != nil:
			status, problem = StatusCannotRun, "is not executable"
		default:
			return path, false, nil
		}
	}
	if site, _, ok := strings.Cut(name, "/"); ok && status == StatusNotFound && strings.Contains(strings.Trim(site, "."), ".") {
		if _, err := os.Stat(site); err != nil {
			return name, true, nil // an import path
		}
	}
	return "", false, &Failure{Status: status, Lines: []string{fmt.Sprintf("%q: %s", name, problem)}}
}

func isGoSource(path string, isDir bool) bool {
	if !isDir {
		return strings.HasSuffix(path, ".go")
	}
	entries, _ := os.ReadDir(path) // what cannot be read cannot be built
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return strings.HasSuffix(e.Name(), ".go") })
}

func statusOf(err error) int {
	if f, ok := errors.AsType[*Failure](err); ok {
		return f.Status
	}
	return 1
}

// chooseFront makes the program load Weft, whichever MPI library it was built for.
func (p *program) chooseFront(app *App) error {
	params, err := param.LoadFrom(p.env)
	if err != nil {
		params = param.Defaults() // the ranks will report what is wrong
	}
	command := abi.Command{Path: p.path, Args: app.Args, Env: p.env, Find: func(word string) string {
		other := App{Args: []string{word}, Base: app.Base, Dir: app.Dir}
		if path, isPackage, err := other.Find(p.env); err == nil && !isPackage {
			return path
		}
		return ""
	}}
	if p.env, err = command.Environment(param.ABI.Get(params)); err != nil {
		return &Failure{StatusCannotRun, []string{err.Error()}}
	}
	return nil
}
