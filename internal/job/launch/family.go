package launch

import (
	"bytes"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/sys"
)

// family is the launcher's descendants.
type family struct {
	ranks map[int]*rank // by pid, until reaped
	// inherited are children that are not the job's: ssh, srun, or the tee in
	// `weft run ... > >(tee log)`. They and theirs are left alone.
	inherited map[int]bool
}

// adoptOrphans keeps whatever the ranks start among the launcher's descendants.
func adoptOrphans() (*family, error) {
	f := &family{ranks: map[int]*rank{}, inherited: map[int]bool{}}
	if sys.HasChildren() {
		for _, child := range children()[os.Getpid()] {
			f.inherited[child.pid] = true
		}
	}
	return f, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// reap calls changed for each rank that has ended or stopped.
func (f *family) reap(changed func(*rank, unix.WaitStatus)) {
	for {
		var status unix.WaitStatus
		pid, _ := unix.Wait4(-1, &status, unix.WNOHANG|unix.WUNTRACED, nil)
		if pid <= 0 {
			return
		}
		r := f.ranks[pid]
		if !status.Stopped() {
			delete(f.ranks, pid)
			delete(f.inherited, pid)
		}
		if r != nil {
			changed(r, status)
		}
	}
}

// gone reports whether no process of the job is left.
func (f *family) gone() bool {
	return len(f.ranks) == 0 && (!sys.HasChildren() || len(f.inherited) > 0 && len(f.descendants()) == 0)
}

// signal sends each signal once to every process of the job. It names only
// groups whose leader is not reaped, since other numbers may have been reused.
func (f *family) signal(signals ...unix.Signal) {
	var targets []int
	for pid := range f.ranks {
		targets = append(targets, -pid)
	}
	for _, p := range f.descendants() {
		if f.ranks[p.group] == nil {
			targets = append(targets, p.pid)
		}
	}
	for _, signal := range signals {
		for _, target := range targets {
			_ = unix.Kill(target, signal) // it may have just ended
		}
	}
}

type process struct{ pid, group int }

func (f *family) descendants() []process {
	tree := children()
	found := []process{{pid: os.Getpid()}}
	for i := 0; i < len(found); i++ {
		for _, child := range tree[found[i].pid] {
			if !f.inherited[child.pid] {
				found = append(found, child)
			}
		}
		delete(tree, found[i].pid)
	}
	return found[1:]
}

// children returns the host's processes by parent.
func children() map[int][]process {
	tree := map[int][]process{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat") // it may have just ended
		// After the name, which may hold anything, come state, parent and group.
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 2 {
			parent, _ := strconv.Atoi(string(fields[1]))
			group, _ := strconv.Atoi(string(fields[2]))
			tree[parent] = append(tree[parent], process{pid, group})
		}
	}
	return tree
}
