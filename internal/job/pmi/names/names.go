// Package names is the name service: it maps names to ports for all jobs of one user.
//
// A name is a file in a directory that only the user can enter. Its publisher holds
// locks on it, so a name lapses with its publisher however that ends, and hosts that
// share the directory share the names.
package names

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/pmi/wire"
)

// A file is this line and then the port. One of its bytes is locked while it has
// an owner, and another from when it is complete.
const (
	header       = "weft name 1\n"
	ownedByte    = 0
	completeByte = 1
	suffix       = ".name"
	maxFile      = 1 << 16
)

// Registry publishes names for the jobs of one launcher, or for one process.
type Registry struct {
	directory func() (string, error)

	mu   sync.Mutex
	held map[string]entry // by service
}

type entry struct {
	file *os.File
	job  int
	port string
}

// NewRegistry returns a registry of the names in a directory, or by default in
// the user's. It touches no file until it is used.
func NewRegistry(directory string) *Registry {
	return &Registry{held: map[string]entry{}, directory: sync.OnceValues(func() (string, error) { return prepare(directory) })}
}

func prepare(chosen string) (dir string, err error) {
	if dir = chosen; dir == "" {
		cache, err := os.UserCacheDir()
		if dir = filepath.Join(cache, "weft", "names"); err != nil || os.MkdirAll(dir, 0o700) != nil || unix.Access(dir, unix.W_OK) != nil {
			dir = "/tmp/weft-names-" + strconv.Itoa(os.Geteuid()) // as in a container without a home
		}
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	// Whoever can read a port can connect to it, and whoever can write one is connected to.
	link, err1 := os.Lstat(dir)
	target, err2 := os.Stat(dir)
	if err := errors.Join(err1, err2); err != nil {
		return "", err
	}
	for _, info := range []fs.FileInfo{link, target} {
		if int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() || target.Mode().Perm()&0o022 != 0 {
			return "", fmt.Errorf("%s belongs to another user, or others can write to it; set name_directory", dir)
		}
	}
	sweep(dir)
	return filepath.Abs(dir)
}

// sweep removes the files of publishers that were killed.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir) // a name that is left over does no harm
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), suffix) {
			if file, _ := own(filepath.Join(dir, entry.Name()), 0); file != nil {
				remove(file)
			}
		}
	}
}

// own opens and locks a file, or returns nil if somebody else has it.
func own(path string, flags int) (*os.File, error) {
	for {
		file, err := os.OpenFile(path, os.O_RDWR|unix.O_NOFOLLOW|flags, 0o600)
		if err != nil {
			return nil, err
		}
		if _, err = lock(file, unix.F_OFD_SETLK, ownedByte); err != nil {
			_ = file.Close()
			if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
				return nil, nil
			}
			return nil, fmt.Errorf("cannot lock %s: %w; set name_directory to a file system that has locks", path, err)
		}
		// Its last owner may have removed it between the two.
		opened, err1 := file.Stat()
		named, err2 := os.Stat(path)
		if err1 == nil && err2 == nil && os.SameFile(opened, named) {
			return file, nil
		}
		_ = file.Close()
	}
}

func lock(file *os.File, command int, at int64) (held bool, err error) {
	region := unix.Flock_t{Type: unix.F_WRLCK, Start: at, Len: 1}
	err = unix.FcntlFlock(file.Fd(), command, &region)
	return region.Type != unix.F_UNLCK, err
}

func remove(file *os.File) {
	_ = os.Remove(file.Name()) // once closed, it counts for nothing anyway
	_ = file.Close()
}

// Do publishes, looks up or unpublishes a name, on behalf of one of the registry's jobs.
func (r *Registry) Do(what wire.Kind, job int, service, port string) (found string, err error) {
	dir, err := r.directory()
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(service))
	path := filepath.Join(dir, hex.EncodeToString(sum[:])+suffix)
	r.mu.Lock()
	defer r.mu.Unlock()
	switch e, ours := r.held[service]; {
	case what == wire.NamePublish:
		return "", r.publish(path, service, entry{job: job, port: port})
	case what == wire.NameLookup && ours:
		return e.port, nil
	case what == wire.NameLookup:
		return lookup(path, service)
	case !ours || e.port != port:
		return "", fmt.Errorf("this job has not published %.60q for that port", service)
	default:
		remove(e.file)
		delete(r.held, service)
		return "", nil
	}
}

func (r *Registry) publish(path, service string, e entry) (err error) {
	if e.file, err = own(path, os.O_CREATE); err != nil {
		return err
	} else if e.file == nil {
		return fmt.Errorf("%.60q is published already, by a job that is still running", service)
	}
	if err = e.file.Truncate(0); err == nil {
		_, err = e.file.WriteString(header + e.port)
	}
	if err == nil {
		err = e.file.Sync() // for other hosts
	}
	if err == nil {
		_, err = lock(e.file, unix.F_OFD_SETLK, completeByte)
	}
	if err != nil {
		remove(e.file)
		return err
	}
	r.held[service] = e
	return nil
}

func lookup(path, service string) (string, error) {
	unknown := fmt.Errorf("no running job of this user has published %.60q", service)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", unknown
	} else if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // only read
	if complete, err := lock(file, unix.F_OFD_GETLK, completeByte); err != nil {
		return "", fmt.Errorf("cannot test the lock on %s: %w", path, err)
	} else if !complete {
		return "", unknown
	}
	data, err := io.ReadAll(io.LimitReader(file, maxFile))
	port, ok := strings.CutPrefix(string(data), header)
	if err == nil && !ok {
		err = fmt.Errorf("%.60q was published by a later release of Weft", service)
	}
	return port, err
}

// Withdraw unpublishes the names of a job that has ended.
func (r *Registry) Withdraw(job int) { r.withdraw(func(e entry) bool { return e.job == job }) }

// Close unpublishes all names.
func (r *Registry) Close() { r.withdraw(func(entry) bool { return true }) }

func (r *Registry) withdraw(chosen func(entry) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for service, e := range r.held {
		if chosen(e) {
			remove(e.file)
			delete(r.held, service)
		}
	}
}
