package file

import (
	"cmp"
	"errors"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/sys"
)

// Size is the size of the file in bytes.
func (f *File) Size() (int64, error) {
	f.use.RLock()
	defer f.use.RUnlock()
	if f.closed.Load() {
		return 0, errClosed
	}
	return f.disk.size()
}

// SetSize cuts the file short or extends it. It is collective.
func (f *File) SetSize(size int64) error {
	return f.resize(size, func() error {
		return f.disk.fail("resize", uninterrupted(func() error { return unix.Ftruncate(f.disk.fd, size) }))
	})
}

// Preallocate makes sure that the first size bytes of the file have their space on
// disk. It is collective.
func (f *File) Preallocate(size int64) error {
	return f.resize(size, func() error {
		if size == 0 {
			return nil
		}
		err := uninterrupted(func() error { return unix.Fallocate(f.disk.fd, 0, 0, size) })
		if errors.Is(err, unix.EOPNOTSUPP) {
			return f.rewrite(size)
		}
		return f.disk.fail("preallocate", err)
	})
}

// resize has rank 0 make a change while no rank is accessing the file.
func (f *File) resize(size int64, change func() error) error {
	if err := f.settle(); err != nil {
		return err
	}
	err := cmp.Or(f.mayAccess(true), f.maySeek())
	if size < 0 {
		err = errs.New(errs.Arg, "size %d is negative", size)
	}
	if err := f.same(err, "the size", size); err != nil {
		return err
	}
	if f.comm.Rank() == 0 {
		f.disk.touch()
		if now, _ := f.disk.size(); size > now && f.disk.exceeds(size) { // without a size, the limit alone decides
			err = f.disk.fail("extend", unix.EFBIG)
		} else {
			err = change()
		}
	}
	return f.agree(err)
}

// rewrite allocates space where the file system cannot, by writing back what is there.
func (f *File) rewrite(size int64) error {
	d, window := &f.disk, borrow(f.tuning.Load().window)
	defer window.release()
	for at := int64(0); at < size; at += window.size() {
		n := min(window.size(), size-at)
		if err := d.fetch(window, n, at); err != nil {
			return err
		}
		if _, err := d.move(true, window.addr(), n, at); err != nil {
			return err
		}
	}
	return nil
}

// Sync forces what any rank has written to disk. It is collective.
func (f *File) Sync() error {
	if err := f.settle(); err != nil {
		return err
	}
	return f.agree(f.sync())
}

func (f *File) sync() error {
	start := sys.Now()
	err := f.disk.sync()
	f.engine.Lock()
	defer f.engine.Unlock()
	f.engine.Note(engine.FileSynced, -1, nil, int64(sys.Now()-start))
	if f.untold.count > 0 {
		return f.untold.latest
	}
	return err
}

// Atomic reports whether accesses that overlap take effect one after the other.
func (f *File) Atomic() bool { return f.atomic.Load() }

// SetAtomic turns atomic mode on or off. It is collective.
func (f *File) SetAtomic(on bool) error {
	if err := f.settle(); err != nil {
		return err
	}
	if err := f.same(nil, "the flag", int64(flag(on))); err != nil {
		return err
	}
	if on && !f.mode.has(ReadOnly) {
		if err := f.tryLocks(); err != nil {
			return err
		}
		if f.disk.locks != allRanks {
			return errs.New(errs.UnsupportedOperation, "atomic mode needs locks on %q that hold between the ranks, and its file system is not mounted with them", f.disk.name)
		}
	}
	f.atomic.Store(on)
	return nil
}

func (f *File) mayAccess(writes bool) error {
	switch {
	case writes && f.mode.has(ReadOnly):
		return errs.New(errs.ReadOnly, "%q was opened read-only", f.disk.name)
	case !writes && f.mode.has(WriteOnly):
		return errs.New(errs.Access, "%q was opened write-only", f.disk.name)
	}
	return nil
}

func (f *File) maySeek() error {
	if f.mode.has(Sequential) {
		return errs.New(errs.UnsupportedOperation, "%q was opened sequential, and so is accessed only at its shared pointer", f.disk.name)
	}
	return nil
}
