package live

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"
)

// Attach replaces this process with a command on a node of a running simulation.
// It must be called on the main thread, and returns only if it fails.
func Attach(name, node string, command []string) error {
	path, err := exec.LookPath(command[0])
	if err != nil {
		return err
	}
	node = cmp.Or(node, os.Getenv(NodeVariable), os.Getenv(ibsimNodeVariable))
	conn, _, err := ask(name, request{Attach: &node})
	if err != nil {
		return err
	}
	if err := cmp.Or(os.Setenv(NameVariable, name), os.Setenv(NodeVariable, node)); err != nil {
		return err
	}
	if node == "" {
		_ = os.Unsetenv(NodeVariable) // the name is valid
	}
	if inside, _ := os.ReadFile(namePath); string(inside) != name {
		// Yama lets only ancestors read our memory, unless we name another. Without
		// Yama this fails, and is not needed.
		server, _ := peer(conn)
		_ = unix.Prctl(unix.PR_SET_PTRACER, uintptr(server), 0, 0, 0)
		listener, err := installFilter()
		if err != nil {
			return err
		}
		if _, _, err := conn.WriteMsgUnix([]byte{0}, unix.UnixRights(listener), nil); err != nil {
			return err
		}
	}
	return fmt.Errorf("%s: %w", path, unix.Exec(path, command, os.Environ()))
}
