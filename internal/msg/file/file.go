// Package file is MPI-IO: files that the ranks of a communicator open together, and
// each sees through a view of its own.
//
// Every access is a stretch of a view's stream of bytes. Nothing is held back in the
// library: once an access is complete, the kernel has its data. Bytes outside an
// access are never rewritten, unless every rank locks what it touches.
package file

import (
	"cmp"
	"math/bits"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/accord"
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/group"
	"github.com/weft/weft/internal/msg/info"
	"github.com/weft/weft/internal/msg/transport/shm"
)

// Mode says how a file is opened, in the bits of the standard ABI.
type Mode int

// The bits of a Mode.
const (
	Append Mode = 1 << iota
	Create
	DeleteOnClose
	Exclusive
	ReadOnly
	ReadWrite
	Sequential
	UniqueOpen
	WriteOnly
)

func (m Mode) has(bits Mode) bool { return m&bits != 0 }

func (m Mode) check() error {
	switch {
	case m < 0 || m >= WriteOnly<<1:
		return errs.New(errs.Amode, "the mode %#x has bits that are not for opening files", int(m))
	case bits.OnesCount(uint(m&(ReadOnly|ReadWrite|WriteOnly))) != 1:
		return errs.New(errs.Amode, "the mode must be just one of read-only, write-only and read-write")
	case m.has(ReadOnly) && m.has(Create|Exclusive):
		return errs.New(errs.Amode, "a file cannot be created read-only")
	case m.has(ReadWrite) && m.has(Sequential):
		return errs.New(errs.Amode, "a sequential file is either read or written")
	}
	return nil
}

// File is an open file at one rank.
type File struct {
	comm   *comm.Comm // a duplicate, for the file's own traffic
	engine *engine.Engine
	mode   Mode
	disk   disk
	hosts  int // about how many the ranks are on

	view     atomic.Pointer[view]
	tuning   atomic.Pointer[tuning]
	atomic   atomic.Bool
	position atomic.Int64 // the individual pointer, in bytes of the view's stream
	shared   sharedPointer
	split    atomic.Pointer[split]

	// use is held for reading while the descriptor is in use, so that closing the file
	// from another thread cannot send data to whichever file gets the same number.
	use    sync.RWMutex
	closed atomic.Bool

	queues [2]queue // of independent and of collective accesses
	untold untold

	// Collective calls and jobs take turns with these.
	pool   *pool
	ballot ballot
}

// Open opens a file at all of c's ranks, or at none. The errors of its requests are
// blamed on a communicator whose attributes have the given owner.
func Open(c *comm.Comm, name string, mode Mode, hints *info.Info, owner any) (*File, error) {
	return openUnless(nil, c, name, mode, hints, owner)
}

// Refuse is Open for a rank that cannot take the file. It fails at all ranks.
func Refuse(c *comm.Comm, refusal error) error {
	_, err := openUnless(refusal, c, "", ReadOnly, nil, nil)
	return err
}

func openUnless(refusal error, c *comm.Comm, name string, mode Mode, hints *info.Info, owner any) (*File, error) {
	if c.RemoteGroup() != nil {
		return nil, errs.New(errs.Comm, "a file needs an intracommunicator")
	}
	dup, err := c.DupFor(accord.File)
	if err != nil {
		return nil, err
	}
	dup.Fragile("an open file")
	dup.Attrs.Owner = owner
	f := &File{comm: dup, engine: c.Process().Engine(), mode: mode}
	f.disk.fd = -1
	if err := f.open(refusal, name, hints); err != nil {
		if f.disk.created {
			_ = unix.Unlink(f.disk.path) // the first error is the one to report
		}
		_ = f.release()
		return nil, err
	}
	return f, nil
}

// founding is what rank 0 tells the others once it has the file.
type founding struct {
	size    int64
	pointer shm.Place
}

func (f *File) open(refusal error, name string, hints *info.Info) error {
	if err := f.same(cmp.Or(refusal, f.mode.check(), f.disk.locate(name)), "the mode", int64(f.mode)); err != nil {
		return err
	}
	var found founding
	var err error
	if f.comm.Rank() == 0 {
		if err = f.disk.open(f.mode, permissions(hints), true); err == nil && f.mode.has(Append) {
			found.size, err = f.disk.size()
		}
		found.pointer = f.shared.found(f, found.size)
	}
	if err := cmp.Or(f.agree(err), broadcast(f, &found, 0)); err != nil {
		return err
	}
	if f.comm.Rank() != 0 {
		f.shared.join(f, found.pointer)
		err = f.disk.open(f.mode, 0, false)
	}
	if err := cmp.Or(f.agree(err), f.survey(hints)); err != nil {
		return err
	}
	f.position.Store(found.size)
	f.view.Store(plainView())
	return f.tune(f.defaultTuning(), hints)
}

// survey settles what all ranks assume of the file system.
func (f *File) survey(hints *info.Info) error {
	neighbours := 0
	for rank := range f.comm.Size() {
		if f.engine.OnHost(f.comm.Peer(rank)) {
			neighbours++
		}
	}
	hosts := (f.comm.Size()-1)/max(neighbours, 1) + 1
	worst := []int64{int64(hosts), int64(f.disk.caching), int64(flag(switchHint(hints, sievingHint) == enabled))}
	if err := f.greatest(direct{f}, nil, worst); err != nil {
		return err
	}
	d := &f.disk
	f.hosts, d.caching = int(worst[0]), caching(worst[1])
	// On NFS, a group on another host may have the same file open.
	alone := f.hosts == 1 && (d.caching == unknown || f.mode.has(UniqueOpen))
	needed := d.caching >= unknown && !alone
	if !needed && worst[2] == 0 {
		return nil
	}
	err := f.tryLocks()
	d.alwaysLocks = d.regular && (needed || d.locks == allRanks)
	return err
}

var errClosed = errs.New(errs.File, "the file is closed")

// settle begins a collective call that is no access: it waits for this rank's accesses.
func (f *File) settle() error {
	if f.closed.Load() {
		return errClosed
	}
	return cmp.Or(f.drain(independent), f.drain(collective))
}

// Close forces the file's data to disk and closes it. The file is closed even if that fails.
func (f *File) Close() error {
	err := f.settle()
	f.use.Lock()
	defer f.use.Unlock()
	if f.closed.Swap(true) {
		return errClosed
	}
	if err == nil {
		_, err = f.endSplit()
	}
	if !f.mode.has(DeleteOnClose) {
		err = cmp.Or(err, f.sync())
	}
	err = f.agree(cmp.Or(err, f.disk.close()))
	if f.mode.has(DeleteOnClose) {
		var failure error
		if f.comm.Rank() == 0 {
			failure = f.disk.remove()
		}
		// Several groups may each have the file open like this.
		if errs.ClassOf(failure) == errs.NoSuchFile {
			failure = nil
		}
		err = cmp.Or(err, f.agree(failure))
	}
	return cmp.Or(err, f.release())
}

func (f *File) release() error {
	f.shared.release(f)
	return cmp.Or(f.disk.close(), f.comm.Free())
}

// Delete removes a file.
func Delete(name string) error {
	var d disk
	if err := d.locate(name); err != nil {
		return err
	}
	return d.remove()
}

// Name is the name that the file was opened by.
func (f *File) Name() string { return f.disk.name }

// Mode is what the file was opened with.
func (f *File) Mode() Mode { return f.mode }

// Group returns the ranks that opened the file.
func (f *File) Group() *group.Group { return f.comm.Group() }

func flag(on bool) int {
	if on {
		return 1
	}
	return 0
}
