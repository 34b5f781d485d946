package pmi

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/pmi/wire"
)

// claim makes a process the rank that its environment names.
//
// Wrappers above a rank and children below it all have that environment. The
// rank is the outermost of them that contains this package: it binds the rank's
// address as it is loaded, and the kernel lets only one process do so.
type claim struct {
	launcher, address string
	socket            int
	err               error
}

var errNotARank = errors.New("not a rank")

// loaded is made before main, which may start children before it joins.
var loaded = stake(os.Getenv(wire.LauncherVariable), os.Getenv(wire.AddressVariable))

func stake(launcher, address string) claim {
	c := claim{launcher: launcher, address: address, err: errNotARank}
	if launcher == "" {
		return c
	}
	if c.socket, c.err = unix.Socket(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0); c.err != nil {
		return c
	}
	if c.err = unix.Bind(c.socket, &unix.SockaddrUnix{Name: address}); c.err != nil {
		_ = unix.Close(c.socket)
	}
	if !errors.Is(c.err, unix.EADDRINUSE) {
		return c
	}
	// The C library loads this package late, so it binds the address itself.
	for c.socket = range maxEarlyDescriptor {
		if c.bound() {
			c.err = nil
			return c
		}
	}
	c.err = whyTaken(address, os.Geteuid())
	return c
}

// whyTaken tells a rank above this process from a stranger, who can read an address that
// has been used. Root may have become, or been started by, anyone.
func whyTaken(address string, user int) error {
	if holder, known := holderOf(address); known && holder != user && holder != 0 && user != 0 {
		return fmt.Errorf("user %d holds this rank's address; unset %s to run alone", holder, wire.LauncherVariable)
	}
	return errNotARank
}

// maxEarlyDescriptor is above any that a process gets while it is being loaded.
const maxEarlyDescriptor = 4096

func (c claim) bound() bool {
	name, _ := unix.Getsockname(c.socket)
	bound, ok := name.(*unix.SockaddrUnix)
	return ok && bound.Name == c.address
}

// renew returns the bound socket, or a new one if the program has closed it.
func (c claim) renew() (int, error) {
	if c.err == nil && !c.bound() {
		c = stake(c.launcher, c.address)
	}
	return c.socket, c.err
}
