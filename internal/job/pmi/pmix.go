package pmi

import (
	"bytes"
	"fmt"
	"math"
	"runtime"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/pmi/layout"
	"github.com/weft/weft/internal/job/pmi/wire"
	"github.com/weft/weft/internal/sys"
)

// The constants and layouts of the PMIx standard's ABI.
const (
	pmixWholeJob = math.MaxUint32 - 1
	pmixGlobal   = 3

	pmixBool       = 1
	pmixUint32     = 14
	pmixByteObject = 27
)

type pmixProc struct {
	namespace [256]byte
	rank      uint32
}

type pmixValue struct {
	kind uint16
	data [3]uintptr
}

type pmixInfo struct {
	key   [512]byte
	flags uint32
	value pmixValue
}

// pmix is the system's libpmix, through which srun --mpi=pmix and Open MPI's launcher are reached.
type pmix struct {
	self pmixProc

	init         func(self *pmixProc, info *pmixInfo, count uintptr) int32
	putValue     func(scope uint8, key string, value *pmixValue) int32
	commit       func() int32
	fenceAll     func(procs *pmixProc, procCount uintptr, info *pmixInfo, count uintptr) int32
	getValue     func(of *pmixProc, key string, info *pmixInfo, count uintptr, value *uintptr) int32
	resolveNodes func(namespace *[256]byte, list *uintptr) int32
	resolvePeers func(node string, namespace *[256]byte, procs, count *uintptr) int32
	end          func(info *pmixInfo, count uintptr) int32
	abortAll     func(status int32, message string, procs *pmixProc, count uintptr) int32
	errorString  func(status int32) string
	free         func(uintptr)
}

func openPMIx() (store, error) {
	library, err := purego.Dlopen("libpmix.so.2", purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		return nil, fmt.Errorf("this launcher speaks PMIx, and its library cannot be loaded (%w); "+
			"install libpmix or add it to LD_LIBRARY_PATH, or use `srun --mpi=pmi2` or Weft's mpirun", err)
	}
	p := &pmix{}
	for name, function := range map[string]any{
		"PMIx_Init": &p.init, "PMIx_Put": &p.putValue, "PMIx_Commit": &p.commit, "PMIx_Fence": &p.fenceAll, "PMIx_Get": &p.getValue,
		"PMIx_Resolve_nodes": &p.resolveNodes, "PMIx_Resolve_peers": &p.resolvePeers, "PMIx_Finalize": &p.end,
		"PMIx_Abort": &p.abortAll, "PMIx_Error_string": &p.errorString, "free": &p.free,
	} {
		// The program's own allocator, if it has one, comes first.
		address, err := purego.Dlsym(purego.RTLD_DEFAULT, name)
		if err != nil {
			if address, err = purego.Dlsym(library, name); err != nil {
				return nil, err
			}
		}
		purego.RegisterFunc(function, address)
	}
	return p, p.check("Init", p.init(&p.self, nil, 0))
}

func (p *pmix) check(call string, status int32) error {
	if status != 0 {
		return fmt.Errorf("PMIx_%s failed: %s", call, p.errorString(status))
	}
	return nil
}

// value returns a value of the given kind. The caller frees what it points to.
func (p *pmix) value(rank uint32, key string, kind uint16) (value pmixValue, err error) {
	var address uintptr
	if err := p.check("Get of "+key, p.getValue(&pmixProc{p.self.namespace, rank}, key, nil, 0, &address)); err != nil {
		return value, err
	}
	value = *sys.At[pmixValue](address)
	if p.free(address); value.kind != kind {
		return value, fmt.Errorf("PMIx has a %s of type %d", key, value.kind)
	}
	return value, nil
}

func (p *pmix) number(rank uint32, key string) (int, error) {
	value, err := p.value(rank, key, pmixUint32)
	if err != nil {
		return 0, err
	}
	return int(uint32(value.data[0])), nil
}

func (p *pmix) describe() (place wire.Place, size int, err error) {
	if size, err = p.number(pmixWholeJob, "pmix.job.size"); err != nil {
		return place, 0, err
	}
	place.Rank, place.Map = int(p.self.rank), p.hosts(size)
	// A launcher need know neither.
	place.AppNum, _ = p.number(p.self.rank, "pmix.appnum")
	place.Universe, _ = p.number(pmixWholeJob, "pmix.univ.size")
	return place, size, nil
}

// hosts returns nil unless the launcher places every rank.
func (p *pmix) hosts(size int) layout.Map {
	var list uintptr
	if p.resolveNodes(&p.self.namespace, &list) != 0 || list == 0 {
		return nil
	}
	defer p.free(list)
	hostOf, placed := make([]int, size), 0
	for host, name := range strings.Split(unix.BytePtrToString(sys.At[byte](list)), ",") {
		var procs, count uintptr
		if p.resolvePeers(name, &p.self.namespace, &procs, &count) != 0 {
			return nil
		}
		for _, proc := range unsafe.Slice(sys.At[pmixProc](procs), count) {
			if int(proc.rank) < size && hostOf[proc.rank] == 0 {
				hostOf[proc.rank], placed = host+1, placed+1
			}
		}
		p.free(procs)
	}
	if placed < size {
		return nil
	}
	m, _ := layout.New(hostOf)
	return m
}

// put marks each value, since an empty one would be dropped.
func (p *pmix) put(key string, value []byte) error {
	marked := append([]byte{'w'}, value...)
	var pinner runtime.Pinner
	pinner.Pin(&marked[0])
	defer pinner.Unpin()
	object := pmixValue{pmixByteObject, [3]uintptr{uintptr(unsafe.Pointer(&marked[0])), uintptr(len(marked))}}
	return p.check("Put", p.putValue(pmixGlobal, key, &object))
}

func (p *pmix) get(rank int, key string) ([]byte, error) {
	value, err := p.value(uint32(rank), key, pmixByteObject)
	if err != nil {
		return nil, err
	}
	defer p.free(value.data[0])
	return bytes.Clone(bytes.TrimPrefix(unsafe.Slice(sys.At[byte](value.data[0]), value.data[1]), []byte{'w'})), nil
}

// fence has each host's server collect the values, so that they outlast the host that put them.
func (p *pmix) fence() error {
	if err := p.check("Commit", p.commit()); err != nil {
		return err
	}
	collect := pmixInfo{value: pmixValue{pmixBool, [3]uintptr{1}}}
	copy(collect.key[:], "pmix.collect")
	return p.check("Fence", p.fenceAll(nil, 0, &collect, 1))
}

func (p *pmix) finalize() error { return p.check("Finalize", p.end(nil, 0)) }

func (p *pmix) abort(code int) { p.abortAll(int32(code), "Weft ended the job", nil, 0) }
