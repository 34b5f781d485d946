package pmi

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/pmi/wire"
	"github.com/weft/weft/internal/param"
)

// SpawnerRole is the argument of weft daemon that makes it a process's private
// launcher. SpawnerSocket is the descriptor that leads back.
const (
	SpawnerRole   = "spawner"
	SpawnerSocket = 3
)

// private is a launcher that a process has started in order to spawn.
type private struct {
	own
	cluster bool
	leaving atomic.Bool
	reaped  chan struct{}
}

// startPrivate starts one. If the children fail, so does the job of outer.
func startPrivate(params *param.Set, outer launcher) (*private, error) {
	program, err := findWeft(params)
	if err != nil {
		return nil, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	p := &private{own: own{socket: pair[0]}, reaped: make(chan struct{})}
	name, _ := os.Executable() // only for messages
	process := exec.Command(program, "daemon", SpawnerRole, name)
	process.Stdout, process.Stderr, process.ExtraFiles = os.Stdout, os.Stderr, []*os.File{os.NewFile(uintptr(pair[1]), "spawner")}
	err = process.Start()
	if _ = process.ExtraFiles[0].Close(); err != nil {
		_ = unix.Close(p.socket)
		return nil, err
	}
	var place wire.Place
	m, _, err := wire.Receive(p.socket)
	if err != nil {
		err = fmt.Errorf("%s did not start as a launcher; it may be of an earlier release", program)
	} else {
		place, err = wire.ReadPlace(m)
	}
	if err != nil {
		_, _, _ = process.Process.Kill(), process.Wait(), unix.Close(p.socket)
		return nil, err
	}
	p.cluster = place.Cluster
	p.listening.Do(p.listen)
	go func() {
		<-p.ended
		_ = process.Wait() // the program may have reaped it
		if close(p.reaped); !p.leaving.Load() {
			if p.status == 0 {
				fmt.Fprintln(os.Stderr, "weft: the launcher of the processes that this one spawned has ended")
			}
			outer.abort(max(p.status, 1), "")
			os.Exit(max(p.status, 1))
		}
	}()
	return p, nil
}

// end waits for the children.
func (p *private) end() error {
	p.leaving.Store(true)
	_ = p.finalize(false) // if it has ended, its status tells
	<-p.reaped
	if _ = unix.Close(p.socket); p.status != 0 {
		return fmt.Errorf("processes that this one spawned failed with status %d", p.status)
	}
	return nil
}

// findWeft looks under launch_prefix, beside the library if that is loaded, and then in PATH.
func findWeft(params *param.Set) (string, error) {
	var choices []string
	if prefix := param.LaunchPrefix.Get(params); prefix != "" {
		choices = append(choices, filepath.Join(prefix, "bin", "weft"))
	}
	maps, _ := os.ReadFile("/proc/self/maps") // PATH may do without
	for line := range strings.Lines(string(maps)) {
		if start := strings.IndexByte(line, '/'); start >= 0 && strings.Contains(line, "/libweft.so") {
			choices = append(choices, filepath.Join(filepath.Dir(line[start:]), "..", "bin", "weft"))
			break
		}
	}
	for _, choice := range append(choices, "weft") {
		if path, err := exec.LookPath(choice); err == nil {
			return path, nil
		}
	}
	return "", errors.New("a program that Weft's launcher did not start needs weft in order to spawn; put it on PATH, or set launch_prefix")
}
