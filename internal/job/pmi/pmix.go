package pmi

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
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
	pmixString     = 3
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
	_     uint32 // flags
	value pmixValue
}

// pmix is the system's libpmix, through which srun --mpi=pmix and Open MPI's launcher are reached.
type pmix struct {
	self pmixProc

	init        func(self *pmixProc, info *pmixInfo, count uintptr) int32
	putValue    func(scope uint8, key string, value *pmixValue) int32
	commit      func() int32
	fenceAll    func(procs *pmixProc, procCount uintptr, info *pmixInfo, count uintptr) int32
	getValue    func(of *pmixProc, key string, info *pmixInfo, count uintptr, value *uintptr) int32
	end         func(info *pmixInfo, count uintptr) int32
	abortAll    func(status int32, message string, procs *pmixProc, count uintptr) int32
	errorString func(status int32) string
	free        func(uintptr)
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
		"PMIx_Finalize": &p.end,
		"PMIx_Abort":    &p.abortAll, "PMIx_Error_string": &p.errorString, "free": &p.free,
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
	// A launcher need know neither.
	place.AppNum, _ = p.number(p.self.rank, "pmix.appnum")
	place.Universe, _ = p.number(pmixWholeJob, "pmix.univ.size")
	place.Rank = int(p.self.rank)
	place.Map, err = p.hosts(size)
	return place, size, err
}

// hosts has each host's first rank tell the others who is there. Asking the launcher
// about another host would be simpler, but hangs under Open MPI 4.
func (p *pmix) hosts(size int) (layout.Map, error) {
	const peersKey = "weft-peers"
	value, err := p.value(pmixWholeJob, "pmix.lpeers", pmixString)
	if err != nil {
		return nil, err
	}
	peers := unix.BytePtrToString(sys.At[byte](value.data[0]))
	if p.free(value.data[0]); slices.Min(append(readRanks(peers, size), size)) == int(p.self.rank) {
		err = p.put(peersKey, []byte(peers))
	}
	if err = errors.Join(err, p.fence()); err != nil {
		return nil, err
	}
	hostOf := make([]int, size)
	for first := range hostOf {
		if hostOf[first] != 0 {
			continue
		}
		peers, err := p.get(first, peersKey)
		if err != nil {
			return nil, err
		}
		for _, rank := range readRanks(string(peers), size) {
			hostOf[rank] = first + 1
		}
	}
	m, _ := layout.New(hostOf)
	return m, nil
}

func readRanks(list string, size int) (ranks []int) {
	for word := range strings.SplitSeq(list, ",") {
		if rank, err := strconv.Atoi(word); err == nil && 0 <= rank && rank < size {
			ranks = append(ranks, rank)
		}
	}
	return ranks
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
