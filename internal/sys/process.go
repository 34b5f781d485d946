package sys

import (
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// ThreadIDs lists this process's threads.
func ThreadIDs() (ids []int, err error) {
	entries, err := os.ReadDir("/proc/self/task")
	for _, entry := range entries {
		id, _ := strconv.Atoi(entry.Name()) // it has only numbers
		ids = append(ids, id)
	}
	return ids, err
}

// HasChildren reports whether this process has any that it has not reaped.
func HasChildren() bool {
	return !errors.Is(unix.Waitid(unix.P_ALL, 0, new(unix.Siginfo), unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil), unix.ECHILD)
}
