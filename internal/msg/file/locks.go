package file

import (
	"cmp"

	"golang.org/x/sys/unix"
)

// lockReach is whom a lock on a range of the file keeps out.
type lockReach uint8

const (
	untried lockReach = iota
	noLocks
	someRanks // as on a file system that is mounted with local locks
	allRanks
)

// lock locks or unlocks a range. Such locks belong to the open file, not the
// process, so ranks that are goroutines exclude each other too.
func (d *disk) lock(command int, kind int16, at, n int64) (found int16, err error) {
	lock := unix.Flock_t{Type: kind, Start: at, Len: n}
	err = uninterrupted(func() error { return unix.FcntlFlock(uintptr(d.fd), command, &lock) })
	return lock.Type, d.fail("lock", err)
}

// exclusively runs an access to the range [low, high) while no other rank that locks
// can write there, nor read what is being written.
func (d *disk) exclusively(writes bool, low, high int64, access func() error) error {
	d.locking.Lock()
	defer d.locking.Unlock()
	if d.alwaysLocks && (d.locks != allRanks || d.caching == unknown) {
		access = d.uncached(writes, access)
	}
	if d.locks == noLocks {
		return access()
	}
	kind := int16(unix.F_RDLCK)
	if writes {
		kind = unix.F_WRLCK
	}
	if _, err := d.lock(unix.F_OFD_SETLKW, kind, low, high-low); err != nil {
		return err
	}
	failure := access()
	_, err := d.lock(unix.F_OFD_SETLK, unix.F_UNLCK, low, high-low)
	return cmp.Or(failure, err)
}

// uncached makes an access bypass what this host has cached, where locks cannot be
// counted on to do so. A stale page could otherwise be read, or written back whole.
func (d *disk) uncached(writes bool, access func() error) func() error {
	return func() error {
		_, err := d.size() // which the host then knows afresh
		if err := cmp.Or(err, d.fail("read", unix.Fadvise(d.fd, 0, 0, unix.FADV_DONTNEED))); err != nil {
			return err
		}
		if err := access(); err != nil || !writes {
			return err
		}
		return d.fail("write", uninterrupted(func() error { return unix.SyncFileRange(d.fd, 0, 0, unix.SYNC_FILE_RANGE_WRITE_AND_WAIT) }))
	}
}

// mayRewrite reports whether a locked write may put back the bytes in its gaps.
func (d *disk) mayRewrite() bool { return d.alwaysLocks && d.locks == allRanks && d.readable }

// tryLocks finds out how far locks reach: rank 0 takes one, and the others look for it.
func (f *File) tryLocks() error {
	const unused = 1 << 62
	d := &f.disk
	if d.locks != untried {
		return nil
	}
	var err error
	found, first := int16(unix.F_RDLCK), f.comm.Rank() == 0
	if first {
		if !d.readable {
			found = unix.F_WRLCK
		}
		_, err = d.lock(unix.F_OFD_SETLK, found, unused, 1)
		defer d.lock(unix.F_OFD_SETLK, unix.F_UNLCK, unused, 1) //nolint:errcheck // closing the file unlocks it too
	}
	if err := f.comm.Barrier(); err != nil {
		return err
	}
	if !first {
		found, err = d.lock(unix.F_OFD_GETLK, unix.F_WRLCK, unused, 1)
	}
	faults := []int64{int64(flag(err != nil)), int64(flag(found == unix.F_UNLCK))}
	if err := f.greatest(direct{f}, nil, faults); err != nil {
		return err
	}
	switch {
	case faults[0] != 0:
		d.locks = noLocks
	case faults[1] != 0:
		d.locks = someRanks
	default:
		d.locks = allRanks
	}
	return nil
}
