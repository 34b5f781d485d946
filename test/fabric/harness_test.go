// Package fabric tests the weft program as a subnet manager: on its own
// simulator, and under ibsim with OpenSM and the stock tools as witnesses.
package fabric

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/weft/weft/internal/ib/topo"
	"github.com/weft/weft/test/built"
)

// weft is built for the first site.
var weft = built.ProgramPath

func TestMain(m *testing.M) { built.Main(m) }

// site is a directory in which programs run, with or without an ibsim.
type site struct {
	t       *testing.T
	dir     string
	env     []string
	prefix  []string
	fabric  *topo.Fabric
	console io.Writer
	extra   time.Duration // that programs may run for, past the usual limit
}

func newSite(t *testing.T) *site {
	t.Parallel()
	return quietSite(t)
}

func quietSite(t *testing.T) *site {
	built.Program(t)
	dir := t.TempDir()
	return &site{t: t, dir: dir, env: append(os.Environ(), "OSM_CACHE_DIR="+dir, "OSM_TMP_DIR="+dir)}
}

func (s *site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) write(name, text string) {
	s.check(os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o644))
}

// read returns nothing for a file that does not exist yet.
func (s *site) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(s.dir, name))
	return string(text)
}

func (s *site) await(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("still waiting for %s", what)
		}
	}
}

func (s *site) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute+s.extra)
	s.t.Cleanup(cancel)
	args = append(slices.Clone(s.prefix), args...)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

// try runs a program, and returns all its output and its exit status.
func (s *site) try(args ...string) (string, int) {
	cmd := s.command(args...)
	output, _ := cmd.CombinedOutput()
	return string(output), cmd.ProcessState.ExitCode()
}

// run requires success, and returns the standard output.
func (s *site) run(args ...string) string {
	s.t.Helper()
	var stderr bytes.Buffer
	cmd := s.command(args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%v: %v\n%s%s", args, err, output, &stderr)
	}
	return string(output)
}

func (s *site) contains(text string, parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.t.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}

// manager is a subnet manager that keeps running, with its log on stdout.
type manager struct {
	*exec.Cmd
	site   *site
	mu     sync.Mutex
	output bytes.Buffer
}

func (s *site) start(args ...string) *manager {
	m := &manager{Cmd: s.command(append(args, "-f", "stdout")...), site: s}
	m.Stdout, m.Stderr = m, m
	s.check(m.Start())
	s.t.Cleanup(func() {
		if m.kill(); s.t.Failed() {
			s.t.Logf("%v:\n%s", args, m.log())
		}
	})
	return m
}

func (m *manager) Write(text []byte) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.output.Write(text)
}

func (m *manager) log() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.output.String()
}

func (m *manager) awaitLog(text string, times int) {
	m.site.t.Helper()
	m.site.await(fmt.Sprintf("%q, %d times", text, times), func() bool { return strings.Count(m.log(), text) >= times })
}

func (m *manager) signal(s syscall.Signal) { m.site.check(m.Process.Signal(s)) }

func (m *manager) kill() { _, _ = m.Process.Kill(), m.Wait() }

// stop requires a clean end of Weft. OpenSM's is not judged: it crashes or hangs in
// ibsim's shim if a packet comes while it closes its port.
func (m *manager) stop() {
	m.site.t.Helper()
	if m.signal(syscall.SIGTERM); !slices.Contains(m.Args, "opensm") {
		m.site.check(m.Wait())
		return
	}
	defer time.AfterFunc(5*time.Second, func() { _ = m.Process.Kill() }).Stop()
	_ = m.Wait()
}
