package api

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// DirVariable overrides the directory of the managers' sockets.
const DirVariable = "WEFT_RUN_DIR"

// socketDir returns where this user's managers listen by default.
func socketDir() string {
	switch {
	case os.Getenv(DirVariable) != "":
		return os.Getenv(DirVariable)
	case os.Geteuid() == 0:
		return "/run/weft"
	case os.Getenv("XDG_RUNTIME_DIR") != "":
		return filepath.Join(os.Getenv("XDG_RUNTIME_DIR"), "weft")
	}
	return fmt.Sprintf("/tmp/weft-%d", os.Geteuid())
}

// sockets returns those in the default directory. Nobody else may be able to put one there.
func sockets() (paths []string, err error) {
	dir := socketDir()
	info, err := os.Lstat(dir)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() || info.Mode()&0o022 != 0 {
		return nil, fmt.Errorf("%s is not a directory that only this user can write to", dir)
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type() == fs.ModeSocket && strings.HasPrefix(entry.Name(), "sm-") {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

// abandoned reports whether path is a socket whose manager was killed.
func abandoned(path string) bool {
	if info, err := os.Lstat(path); err != nil || info.Mode().Type() != fs.ModeSocket {
		return false
	}
	conn, err := net.Dial("unix", path)
	if err == nil {
		_ = conn.Close()
	}
	return errors.Is(err, syscall.ECONNREFUSED)
}

// listenByDefault uses the name, or one with the process ID if a manager has
// that already, as happens when simulators give out the same GUIDs.
func listenByDefault(name string) (net.Listener, error) {
	if err := os.MkdirAll(socketDir(), 0o700); err != nil {
		return nil, err
	}
	old, err := sockets()
	if err != nil {
		return nil, err
	}
	// A socket that another manager has bound, and is about to listen on, looks abandoned.
	dir, err := os.Open(socketDir())
	if err != nil {
		return nil, err
	}
	defer dir.Close() //nolint:errcheck // only locked
	for range 100 {
		if syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
			break
		}
		time.Sleep(10 * time.Millisecond) // and no longer, as whoever can read the directory can lock it
	}
	for _, path := range old {
		if abandoned(path) {
			_ = os.Remove(path) // another manager may have done so
		}
	}
	listener, err := listenUnix(filepath.Join(socketDir(), "sm-"+name+".sock"))
	if errors.Is(err, syscall.EADDRINUSE) {
		return listenUnix(filepath.Join(socketDir(), fmt.Sprintf("sm-%s-%d.sock", name, os.Getpid())))
	}
	return listener, err
}

// listenUnix makes a socket that only the owner can use, from its first moment.
func listenUnix(path string) (net.Listener, error) {
	const longest = 107
	if len(path) > longest {
		return nil, fmt.Errorf("%s: the path of a socket can have only %d bytes", path, longest)
	}
	if strings.HasPrefix(path, "@") {
		path = "./" + path // an abstract socket would be open to all
	}
	if abandoned(path) {
		_ = os.Remove(path) // if not, the bind says why
	}
	config := net.ListenConfig{Control: func(_, _ string, conn syscall.RawConn) (err error) {
		failed := conn.Control(func(fd uintptr) { err = syscall.Fchmod(int(fd), 0o600) })
		return errors.Join(failed, err)
	}}
	return config.Listen(context.Background(), "unix", path)
}

// findSocket returns the socket of this user's one running manager.
func findSocket() (string, error) {
	all, err := sockets()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	var running []string
	for _, path := range all {
		if !abandoned(path) {
			running = append(running, path)
		}
	}
	switch len(running) {
	case 0:
		return "", fmt.Errorf("no manager of this user listens in %s; run as the manager's user, or give its socket or URL with --api", socketDir())
	case 1:
		return running[0], nil
	}
	return "", fmt.Errorf("%d managers are running; choose one with --api: %s", len(running), strings.Join(running, ", "))
}
