// Package verbs carries frames and RDMA over reliable connections, for InfiniBand and
// RoCE, through the system's libibverbs, which it loads only if there is a device.
//
// Memory is registered for one transfer or one window, and never cached, so no
// registration outlives its mapping. Smaller messages go through buffers of its own.
package verbs

import (
	"cmp"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/sys"
)

// library holds the addresses of the C functions in use.
type library struct {
	deviceList, freeDeviceList, deviceName, openDevice, closeDevice uintptr
	queryDevice, queryPort, queryGID, queryPKey, statusText         uintptr
	allocPD, deallocPD, register, deregister                        uintptr
	createChannel, destroyChannel, getEvent, ackEvents              uintptr
	createCQ, destroyCQ, createSRQ, destroySRQ                      uintptr
	createQP, modifyQP, destroyQP                                   uintptr
	errno                                                           uintptr
}

var load = sync.OnceValues(func() (*library, error) {
	handle, err := purego.Dlopen("libibverbs.so.1", purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		return nil, fmt.Errorf("%w; install libibverbs (Debian: ibverbs-providers)", err)
	}
	c := new(library)
	for name, address := range map[string]*uintptr{
		"ibv_get_device_list": &c.deviceList, "ibv_free_device_list": &c.freeDeviceList, "ibv_get_device_name": &c.deviceName,
		"ibv_open_device": &c.openDevice, "ibv_close_device": &c.closeDevice, "ibv_query_device": &c.queryDevice,
		"ibv_query_port": &c.queryPort, "_ibv_query_gid_ex": &c.queryGID, "ibv_query_pkey": &c.queryPKey,
		"ibv_wc_status_str": &c.statusText, "ibv_alloc_pd": &c.allocPD, "ibv_dealloc_pd": &c.deallocPD,
		"ibv_reg_mr": &c.register, "ibv_dereg_mr": &c.deregister,
		"ibv_create_comp_channel": &c.createChannel, "ibv_destroy_comp_channel": &c.destroyChannel,
		"ibv_get_cq_event": &c.getEvent, "ibv_ack_cq_events": &c.ackEvents,
		"ibv_create_cq": &c.createCQ, "ibv_destroy_cq": &c.destroyCQ, "ibv_create_srq": &c.createSRQ, "ibv_destroy_srq": &c.destroySRQ,
		"ibv_create_qp": &c.createQP, "ibv_modify_qp": &c.modifyQP, "ibv_destroy_qp": &c.destroyQP,
		"__errno_location": &c.errno,
	} {
		if *address, err = purego.Dlsym(handle, name); err != nil {
			return nil, fmt.Errorf("%w; libibverbs must be of rdma-core 32 or later", err)
		}
	}
	return c, nil
})

// create calls a C function that returns a pointer, or null with errno.
//
//go:uintptrescapes
func (c *library) create(what string, function uintptr, args ...uintptr) (uintptr, error) {
	runtime.LockOSThread() // errno belongs to the thread
	defer runtime.UnlockOSThread()
	errno, _, _ := purego.SyscallN(c.errno)
	if made, _, _ := purego.SyscallN(function, args...); made != 0 {
		return made, nil
	}
	return 0, explain(what, cmp.Or(unix.Errno(*sys.At[int32](errno)), unix.EINVAL))
}

// do calls a C function that returns zero or an errno.
//
//go:uintptrescapes
func (*library) do(what string, function uintptr, args ...uintptr) error {
	if result, _, _ := purego.SyscallN(function, args...); int32(result) != 0 {
		return explain(what, unix.Errno(max(int32(result), -int32(result))))
	}
	return nil
}

// release calls a C function whose failure would leave nothing to do, if there is an object.
func (*library) release(function, object uintptr) {
	if object != 0 {
		purego.SyscallN(function, object)
	}
}

func explain(what string, errno unix.Errno) error {
	var limit unix.Rlimit
	if (errno == unix.ENOMEM || errno == unix.EPERM) && unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) == nil && limit.Cur != unix.RLIM_INFINITY {
		return fmt.Errorf("%s: %w; locked memory is limited to %d KiB, so set `ulimit -l unlimited`", what, errno, limit.Cur>>10)
	}
	return fmt.Errorf("%s: %w", what, errno)
}

func (*library) text(function, argument uintptr) string {
	text, _, _ := purego.SyscallN(function, argument)
	return unix.BytePtrToString(sys.At[byte](text))
}

// addressOf is for memory that does not move. Hot.
func addressOf[T any](p *T) uintptr { return uintptr(unsafe.Pointer(p)) }
