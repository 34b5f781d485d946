package file

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/errs"
)

// disk is a rank's own descriptor of a file.
type disk struct {
	name, path string // as it was given, and absolute
	fd         int
	readable   bool
	regular    bool
	created    bool // by this rank, and its name is not yet known to be on disk
	// limit is ulimit -f at the opening. Past it the kernel would send a signal that kills.
	limit uint64

	caching     caching
	maps        bool // a page that has been made writable has its space on disk
	reserves    bool // writing is cheaper where space was allocated first
	locks       lockReach
	alwaysLocks bool
	locking     sync.Mutex // threads share the descriptor, and so its locks

	dirty atomic.Bool
	lost  error // why data may not have reached the disk; the kernel says so only once
}

// caching is how a file system keeps the caches of hosts in step, from best to worst.
type caching int64

const (
	local    caching = iota // there is one
	coherent                // by itself
	unknown
	onLocking // only when a range is locked or unlocked
)

// Numbers that statfs gives, beside those of package unix.
const (
	zfsMagic    = 0x2fc12fc1
	lustreMagic = 0x0bd00bd0
	gpfsMagic   = 0x47504653
	gfs2Magic   = 0x01161970
)

// prefixes are how programs tell other libraries the type of a file system.
var prefixes = []string{"ufs", "nfs", "xfs", "lustre", "gpfs", "panfs", "pvfs2", "beegfs"}

// locate takes the file's name, which may be relative to a directory that the program leaves.
func (d *disk) locate(name string) error {
	d.name, d.path = name, name
	if prefix, rest, ok := strings.Cut(name, ":"); ok && slices.Contains(prefixes, strings.ToLower(prefix)) {
		if d.path = rest; strings.EqualFold(prefix, "nfs") {
			d.caching = onLocking
		}
	}
	if d.path == "" || strings.Contains(d.path, "\x00") {
		return errs.New(errs.BadFile, "%q is no name for a file", name)
	}
	if !filepath.IsAbs(d.path) {
		dir, err := unix.Getwd()
		if err != nil {
			return d.fail("find", err)
		}
		// Not filepath.Join, whose cleaning of ".." is wrong after a symbolic link.
		d.path = dir + "/" + d.path
	}
	return nil
}

// open opens the file. Only the first rank may create it.
func (d *disk) open(mode Mode, permissions uint32, first bool) error {
	// Scattered writes are quicker with the right to read.
	access := unix.O_RDWR
	if mode.has(ReadOnly) {
		access = unix.O_RDONLY
	}
	try := func(flags int) error {
		return uninterrupted(func() (err error) {
			d.fd, err = unix.Open(d.path, access|flags|unix.O_CLOEXEC|unix.O_NONBLOCK|unix.O_NOCTTY, permissions)
			return err
		})
	}
	var err error
	flags := 0
	if first && mode.has(Create) {
		flags = unix.O_CREAT
		err = try(flags | unix.O_EXCL)
		d.created = err == nil
	}
	if flags == 0 || errors.Is(err, unix.EEXIST) && !mode.has(Exclusive) {
		err = try(flags)
		if errors.Is(err, unix.ENOENT) && !first {
			// This host may remember that there was no such name.
			_ = unix.Statx(unix.AT_FDCWD, d.directory(), unix.AT_STATX_FORCE_SYNC, unix.STATX_MTIME, new(unix.Statx_t))
			err = try(flags)
		}
		if errors.Is(err, unix.EACCES) && mode.has(WriteOnly) {
			access = unix.O_WRONLY
			err = try(flags)
		}
	}
	if err != nil {
		return d.fail("open", err)
	}
	d.readable = access != unix.O_WRONLY
	d.dirty.Store(d.created)
	return d.inspect()
}

func (d *disk) directory() string {
	dir, _ := filepath.Split(d.path)
	return dir
}

func (d *disk) inspect() error {
	var status unix.Stat_t
	var system unix.Statfs_t
	var limit unix.Rlimit
	if err := errors.Join(unix.Fstat(d.fd, &status), unix.Fstatfs(d.fd, &system), unix.Getrlimit(unix.RLIMIT_FSIZE, &limit)); err != nil {
		return d.fail("open", err)
	}
	kind := status.Mode & unix.S_IFMT
	if kind == unix.S_IFDIR || kind == unix.S_IFIFO {
		return errs.New(errs.BadFile, "%q is a directory or a pipe, not a file", d.name)
	}
	if d.regular, d.limit = kind == unix.S_IFREG, limit.Cur; !d.regular {
		d.limit = unix.RLIM_INFINITY
	}
	if d.caching == onLocking || !d.regular {
		return nil
	}
	switch system.Type {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.TMPFS_MAGIC:
		d.maps, d.reserves = d.readable, system.Type == unix.EXT4_SUPER_MAGIC
	case unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, unix.RAMFS_MAGIC, zfsMagic:
	case lustreMagic, gpfsMagic, gfs2Magic, unix.OCFS2_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC:
		d.caching = coherent
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC:
		d.caching = onLocking
	default:
		d.caching = unknown
	}
	return nil
}

func (d *disk) close() error {
	fd := d.fd
	if d.fd = -1; fd < 0 {
		return nil
	}
	// Linux closes the descriptor whatever it answers.
	if err := unix.Close(fd); !errors.Is(err, unix.EINTR) {
		return d.fail("close", err)
	}
	return nil
}

func (d *disk) remove() error { return d.fail("delete", unix.Unlink(d.path)) }

func (d *disk) size() (int64, error) {
	var status unix.Statx_t
	err := unix.Statx(d.fd, "", unix.AT_EMPTY_PATH|unix.AT_STATX_FORCE_SYNC, unix.STATX_SIZE, &status)
	return int64(status.Size), d.fail("measure", err)
}

// move writes or reads n bytes at a position in the file, and returns how many it
// did. Without an error, fewer means that the file has ended.
func (d *disk) move(writes bool, addr uintptr, n, at int64) (done int64, err error) {
	call, verb := uintptr(unix.SYS_PREAD64), "read"
	if writes {
		call, verb = unix.SYS_PWRITE64, "write"
		if n > 0 && d.exceeds(at+n) {
			return 0, d.fail(verb, unix.EFBIG)
		}
		d.touch()
	}
	for done < n {
		// Not through unix.Pread: the kernel leaves each return after it mispredicted.
		step, _, errno := syscall.Syscall6(call, uintptr(d.fd), addr+uintptr(done), uintptr(n-done), uintptr(at+done), 0, 0)
		switch {
		case errno == 0 && step > 0:
			done += int64(step)
		case errno == 0 && writes:
			return done, d.fail(verb, unix.EIO)
		case errno == 0:
			return done, nil
		case errno != unix.EINTR:
			return done, d.fail(verb, errno)
		}
	}
	return done, nil
}

// exceeds reports whether a size is more than ulimit -f allows. Hot.
func (d *disk) exceeds(size int64) bool { return uint64(size) > d.limit }

func (d *disk) touch() {
	if !d.dirty.Load() {
		d.dirty.Store(true)
	}
}

// reserve announces a write of n bytes without gaps. If that fails, so will the write.
func (d *disk) reserve(at, n int64) {
	const worthwhile = 256 << 10
	if d.reserves && n >= worthwhile && !d.exceeds(at+n) {
		_ = unix.Fallocate(d.fd, unix.FALLOC_FL_KEEP_SIZE, at, n)
	}
}

// hasten starts a range on its way to disk. If that fails, sync says so.
func (d *disk) hasten(at, n int64) { _ = unix.SyncFileRange(d.fd, at, n, unix.SYNC_FILE_RANGE_WRITE) }

// sync forces this rank's changes to disk, with the name of a file that it made.
func (d *disk) sync() error {
	if d.lost != nil || !d.dirty.Swap(false) {
		return d.lost
	}
	// A device that stores nothing, such as /dev/null, answers EINVAL.
	err := uninterrupted(func() error { return unix.Fsync(d.fd) })
	if err == nil && d.created {
		d.created, err = false, d.syncName()
	}
	if d.regular || !errors.Is(err, unix.EINVAL) {
		d.lost = d.fail("sync", err)
	}
	return d.lost
}

func (d *disk) syncName() error {
	dir, err := os.Open(d.directory())
	if err != nil { // it may be written but not read, or has been renamed
		return unix.Syncfs(d.fd)
	}
	defer dir.Close() //nolint:errcheck // only read
	if err := dir.Sync(); !errors.Is(err, unix.EINVAL) {
		return err
	}
	return nil
}

func uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
