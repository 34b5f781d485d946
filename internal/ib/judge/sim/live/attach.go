package live

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"
)

// Attach replaces this process with a command on a node of a running simulation.
// Those of the private variables that are not set name the simulation's own
// directory, which lasts as long as it does. It must be called on the main thread, and returns only if it fails.
func Attach(name, node string, private, command []string) error {
	path, err := exec.LookPath(command[0])
	if err != nil {
		return err
	}
	node = cmp.Or(node, os.Getenv(NodeVariable), os.Getenv(ibsimNodeVariable))
	conn, dir, err := ask(name, request{Attach: &node})
	if err != nil {
		return err
	}
	variables := map[string]string{NameVariable: name}
	if node != "" {
		variables[NodeVariable] = node
	}
	for _, variable := range private {
		variables[variable] = cmp.Or(os.Getenv(variable), dir)
	}
	for variable, value := range variables {
		if err := os.Setenv(variable, value); err != nil {
			return err
		}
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
