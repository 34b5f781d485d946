// Package face is the Go side of OpenSHMEM's C face. Each of its entries serves one
// operation for every type. An error ends the job, as the routines have no way to return it.
package face

import (
	"errors"
	"fmt"
	"hash/crc32"
	"runtime/debug"

	"github.com/weft/weft/capi/trampoline"
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/sys"
)

// head starts the arguments of every entry, each of which is a word. On the way in it
// is the routine's name, and on the way out its result.
type head struct{ word uintptr }

func (h *head) reply(result int) { h.word = uintptr(result) }

func (h *head) name() string {
	n := 0
	for *sys.At[byte](h.word + uintptr(n)) != 0 {
		n++
	}
	return string(sys.Slice[byte](h.word, n))
}

// Entry is a way into this package.
type Entry struct {
	Name    string
	run     func(words uintptr, resume comm.Token) error
	Twin    uintptr // the code of its hot twin, or 0
	anytime bool
}

func entry[Words any](name string, run func(*Words) error) Entry {
	return Entry{Name: name, run: func(words uintptr, _ comm.Token) error { return run(sys.At[Words](words)) }}
}

func hot[Words any](name string, run func(*Words) error, twin func(*Words) comm.Token) Entry {
	e := entry(name, run)
	e.Twin = trampoline.Code(twin)
	return e
}

// resumable is hot for a collective, which its twin may leave unfinished.
func resumable(name string, run func(*collectiveWords) error, twin func(*collectiveWords) comm.Token) Entry {
	return Entry{Name: name, Twin: trampoline.Code(twin), run: func(words uintptr, resume comm.Token) error {
		w := sys.At[collectiveWords](words)
		if resume == comm.Unfinished {
			return w.known().Resume()
		}
		return run(w)
	}}
}

func anytime(e Entry) Entry {
	e.anytime = true
	return e
}

// Entries are numbered by their place.
var Entries []Entry

func init() {
	Entries = []Entry{
		anytime(entry("init", initialize)), anytime(entry("finalize", finalize)), anytime(entry("adjourn", adjourn)), anytime(entry("exit", exit)),
		hot("put", put, tryPut), hot("get", get, tryGet), hot("put_nbi", putLater, tryPut), hot("get_nbi", getLater, tryGet),
		hot("iput", putStrided, tryPutStrided), hot("iget", getStrided, tryGetStrided), hot("put_signal", putSignal, tryPutSignal),
		hot("fetch", fetch, tryAtomic), hot("update", update, tryAtomic), hot("fetch_nbi", fetchLater, tryFetchLater),
		hot("quiet", quiet, tryQuiet), hot("fence", fence, tryFence), hot("wait", wait, tryWait), hot("test", test, tryTest),
		hot("set_lock", setLock, tryLock), hot("test_lock", testLock, tryLock), hot("clear_lock", clearLock, tryClearLock),
		entry("allocate", allocate), entry("reallocate", reallocate), entry("free", free),
		hot("ptr", pointer, tryPointer), entry("addr_accessible", accessible),
		resumable("barrier", barrier, tryBarrier), resumable("sync", synchronize, trySync), resumable("reduce", reduction, tryReduce),
		resumable("broadcast", broadcast, tryBroadcast), entry("collect", collect),
		resumable("fcollect", collectEqual, tryCollectEqual), resumable("alltoall", allToAll, tryAllToAll),
		hot("team_my_pe", teamMe, tryTeamMe), hot("team_n_pes", teamSize, tryTeamSize), entry("team_get_config", teamConfig),
		entry("team_translate_pe", translate), entry("team_split_strided", splitStrided), entry("team_split_2d", split2D),
		entry("team_destroy", destroyTeam),
		entry("ctx_create", createContext), entry("ctx_destroy", destroyContext), entry("ctx_get_team", contextTeam),
	}
	for _, e := range Entries {
		Fingerprint = crc32.Update(Fingerprint, crc32.IEEETable, []byte(e.Name))
	}
}

// Fingerprint tells a front that was generated for these entries.
var Fingerprint uint32

// Host is what OpenSHMEM shares with MPI in a process. MPI's face sets it.
var Host struct {
	Enter    func() (*comm.Process, error)
	Leave    func() error
	EndJob   func(status int, message string)
	FailCall func(status int, message string) // EndJob that adds the place of the call
	CallC    func(function uintptr)
}

// Request is a call from the front.
type Request struct {
	fingerprint, entry, words, token uintptr
}

// Call runs an entry.
func Call(r *Request) {
	if r.fingerprint != uintptr(Fingerprint) {
		Host.EndJob(1, "libweft.so and the libshmem.so beside it come from different builds")
	}
	e, routine := &Entries[r.entry], *sys.At[head](r.words)
	fail := func(why any) { Host.FailCall(1, fmt.Sprintf("%s: %v", routine.name(), why)) }
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			fail(fmt.Sprintf("no memory at address %#x; a local buffer or pointer is wrong", thrown.Addr()))
		default:
			fail(fmt.Sprintf("%v\nUnless a pointer was wrong, this is a fault in Weft.\n%s", thrown, debug.Stack()))
		}
	}()
	var err error
	switch {
	case e.anytime || running.Load():
		err = e.run(r.words, comm.Token(r.token))
	case pe == nil:
		err = errors.New("shmem_init has not been called")
	default:
		err = errors.New("shmem_finalize has been called")
	}
	if err != nil {
		fail(err)
	}
}
