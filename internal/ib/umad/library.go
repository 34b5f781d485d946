// Package umad reaches an InfiniBand port through the system's libibumad,
// which it loads at run time. Every system call on the port goes through libc,
// because that is where ibsim's shim stands in for the kernel.
package umad

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// library holds the addresses of the C functions in use.
type library struct {
	init, caNames, getCA, releaseCA, issmPath uintptr
	openPort, closePort, register, size       uintptr
	send, poll, recv                          uintptr
	open, close, exit                         uintptr
	errno                                     func() *int32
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
		"umad_size": &c.size, "umad_poll": &c.poll, "umad_send": &c.send, "umad_recv": &c.recv,
		"open": &c.open, "close": &c.close, "exit": &c.exit,
	} {
		var err error
		if *address, err = purego.Dlsym(purego.RTLD_DEFAULT, name); err != nil {
			return nil, fmt.Errorf("libibumad: %w", err)
		}
	}
	purego.RegisterLibFunc(&c.errno, purego.RTLD_DEFAULT, "__errno_location")
	loaded.Store(c)
	if result, _ := c.call(c.init); result < 0 {
		return nil, errNoDevice
	}
	return c, nil
})

// call calls a C function that returns an int, and fetches errno if that is negative.
//
//go:uintptrescapes
func (c *library) call(function uintptr, args ...uintptr) (int, unix.Errno) {
	runtime.LockOSThread() // errno belongs to the thread
	defer runtime.UnlockOSThread()
	result, _, _ := purego.SyscallN(function, args...)
	if int32(result) < 0 {
		return int(int32(result)), unix.Errno(*c.errno())
	}
	return int(int32(result)), 0
}

func cString(s string) unsafe.Pointer { return unsafe.Pointer(&append([]byte(s), 0)[0]) }

// Exit ends the process. Once libibumad is loaded it does so through libc, so
// that a preloaded simulator can clean up after itself. It waits only so long,
// because ibsim's shim deadlocks if a packet arrives meanwhile.
func Exit(status int) {
	if c := loaded.Load(); c != nil {
		time.AfterFunc(time.Second, func() { os.Exit(status) })
		c.call(c.exit, uintptr(status))
	}
	os.Exit(status)
}
