// Package umad reaches an InfiniBand port through the system's libibumad,
// which it loads at run time. Every system call on the port goes through libc,
// because that is where ibsim's shim stands in for the kernel.
package umad

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ebitengine/purego"
)

// library holds the addresses of the C functions in use.
type library struct {
	init, caNames, getCA, releaseCA, issmPath  uintptr
	openPort, closePort, register, size, getFD uintptr
	send, recv                                 uintptr
	open, close, poll, exit                    uintptr
}

var loaded atomic.Pointer[library]

var load = sync.OnceValues(func() (*library, error) {
	if _, err := purego.Dlopen("libibumad.so.3", purego.RTLD_NOW|purego.RTLD_GLOBAL); err != nil {
		return nil, fmt.Errorf("%w; install libibumad (Debian: libibumad3), or try --sim fat-tree:648", err)
	}
	c := new(library)
	for name, address := range map[string]*uintptr{
		"umad_init": &c.init, "umad_get_cas_names": &c.caNames, "umad_get_ca": &c.getCA,
		"umad_release_ca": &c.releaseCA, "umad_get_issm_path": &c.issmPath,
		"umad_open_port": &c.openPort, "umad_close_port": &c.closePort, "umad_register": &c.register,
		"umad_size": &c.size, "umad_get_fd": &c.getFD, "umad_send": &c.send, "umad_recv": &c.recv,
		"open": &c.open, "close": &c.close, "poll": &c.poll, "exit": &c.exit,
	} {
		var err error
		if *address, err = purego.Dlsym(purego.RTLD_DEFAULT, name); err != nil {
			return nil, fmt.Errorf("libibumad: %w", err)
		}
	}
	loaded.Store(c)
	if result, _ := call(c.init); result < 0 {
		return nil, errNoDevice
	}
	return c, nil
})

// call calls a C function that returns an int, and also returns errno.
//
//go:uintptrescapes
func call(function uintptr, args ...uintptr) (int, uintptr) {
	result, _, errno := purego.SyscallN(function, args...)
	return int(int32(result)), errno
}

func cString(s string) unsafe.Pointer { return unsafe.Pointer(&append([]byte(s), 0)[0]) }

// Exit ends the process. Once libibumad is loaded it does so through libc, so
// that a preloaded simulator can clean up after itself.
func Exit(status int) {
	if c := loaded.Load(); c != nil {
		call(c.exit, uintptr(status))
	}
	os.Exit(status)
}
