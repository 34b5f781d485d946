// Package engine moves messages between ranks: requests, protocols and progress.
//
// The caller makes progress, so no goroutine, channel or allocation lies on the
// path of a message. Unless its comment says otherwise, a method must be called
// between Lock (or TryLock) and Unlock. The engine trusts its arguments; package
// comm checks them.
package engine

import (
	"io"
	"runtime"
	"time"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/msg/trail"
	"github.com/weft/weft/internal/msg/transport/network"
	"github.com/weft/weft/internal/msg/transport/shm"
	"github.com/weft/weft/internal/sys"
)

// Peers that are not ranks, numbered as in the standard ABI.
const (
	// AnyPeer receives from whichever rank's message matches.
	AnyPeer = match.AnySource
	// NoPeer makes an operation complete at once and move nothing.
	NoPeer = -3
)

// Callers says who calls an engine.
type Callers uint8

const (
	// Goroutines call at any time.
	Goroutines Callers = iota
	// Threads of a C program call at any time.
	Threads
	// SerialThreads of a C program call one at a time.
	SerialThreads
)

// Config is what an engine needs to know about its job.
type Config struct {
	Callers     Callers
	Rank, Ranks int
	// Neighbours are the ranks of the job that share the segment, in its order.
	Neighbours      []int32
	WithoutRings    bool  // neighbours too are sent to through the network
	EagerLimit      int64 // the largest message that is sent before its receive is posted
	UnexpectedLimit int64 // memory for such messages, beyond which their senders wait
	Home            int   // the CPU to wait on, or -1
	Crowded         bool  // ranks outnumber the CPUs
	SharedProcess   bool  // other ranks are goroutines of this process
	Helper          bool  // a thread makes progress while the program computes
	Warnings        io.Writer
	Trail           *trail.Trail // or nil for one of its own
}

// Transfer is the arguments of a send or a receive.
type Transfer struct {
	Span
	Key  match.Key // the envelope of a send, or the pattern of a receive
	Peer int32     // a process, NoPeer, or for a receive AnyPeer
	// Continued says that the message is a segment of something, and not its last.
	// A receive takes the message either way, and reports which it was.
	Continued bool
	// Meets says of a receive that all the ranks of its context wait for each other under its tag.
	Meets bool
}

func (t *Transfer) meeting() uint32 { return meetingOf(t.Key, t.Meets) }

func meetingOf(key match.Key, meets bool) uint32 {
	if !meets {
		return 0
	}
	return (uint32(key.Context>>32)+uint32(key.Context)*0x9e3779b9+uint32(key.Tag))<<1 | 1
}

// Engine is one rank's messaging state.
type Engine struct {
	lock   lock
	config Config
	shm    *shm.Endpoint
	net    *network.Network // nil while all peers share the segment

	peers      []sys.Ptr[peer] // by number
	neighbours []peer          // by their place in the segment
	stranger   peer            // stands for each far peer until it is met
	far        far

	posted     match.Receives
	unexpected match.Messages
	stored     int64 // memory that the unexpected messages take
	throttled  bool
	explained  bool // the program has been told of it

	// A ring is read only while something is expected from it, so that a message
	// which is a little early stays where it is and is not copied twice.
	watched   peerSet
	wildcards int32         // posted receives that take any peer
	blocked   peerSet       // peers with packets waiting to go out
	boredom   uint32        // rises with each poll, until all rings are read
	grace     time.Duration // that the caller who last waited gives; see drainAll
	turn      int           // the sender that wildcard receives try first
	probing   bool          // a probe has found nothing since peers were last nudged

	calls    calls
	unfenced uint32 // see Stored

	home     home
	relay    relay
	glances  glances
	stall    stall
	quiet    uint32        // fruitless polls by all waiters together
	sleeping bool          // a caller sleeps in the kernel
	woken    chan struct{} // if others wait for that one, it closes this

	fault     fault
	wary      bool          // there is a fault, a lost peer or a shut context
	shut      []shutContext // in ascending order
	journal   *Journal
	unmetered []uint64 // contexts
	heap      *sys.Heap
	bounce    *[bounceSize]byte
	requests  requestTable

	// Go objects that requests refer to. Hot code only counts them.
	holds      []hold
	tasks      []*runningTask
	taskCredit int
	lights     lights
	offloaded  int32
	sleeps     uint8 // so far, up to mostSleeps
	orphans    []*Request
	dropped    []*datatype.Type

	helperDone chan struct{}
	closing    uint32
	stoppedBy  error
}

// New returns a rank's engine, which needs Close. No lock is needed.
func New(endpoint *shm.Endpoint, config Config) *Engine {
	if config.Trail == nil {
		config.Trail = trail.New()
	}
	e := &Engine{config: config, shm: endpoint, heap: new(sys.Heap), bounce: new([bounceSize]byte)}
	runtime.AddCleanup(e, (*sys.Heap).Close, e.heap)
	e.Observe(nil)
	e.lock.init(config.Callers)
	e.home = newHome(config)
	if endpoint.SetHome(config.Home); config.Crowded {
		endpoint.ShareCore()
	}
	e.stranger.far = true
	e.stranger.link.Dangle(false)
	e.Grow(config.Ranks)
	e.neighbours = make([]peer, len(config.Neighbours))
	for i, rank := range config.Neighbours {
		p := &e.neighbours[i]
		if p.rank = rank; !config.WithoutRings || int(rank) == config.Rank {
			e.peers[rank] = sys.PtrTo(p)
		}
		endpoint.Connect(&p.link, i)
	}
	if config.Helper {
		e.helperDone = make(chan struct{})
		go e.help()
	}
	return e
}

// Close stops the engine. It is called without the lock. Calls that are waiting,
// or come later, fail with reason. Since they may still look at its memory, that
// goes when the engine is collected.
func (e *Engine) Close(reason error) {
	sys.StoreRelease(&e.closing, 1)
	if e.helperDone != nil {
		e.shm.Nudge()
		<-e.helperDone
	}
	e.Lock()
	e.Fail(reason)
	net, watching := e.net, e.far.watching
	if e.far.watching = nil; watching != nil {
		net.Abandon()
	}
	e.lock.unlock()
	if watching != nil {
		net.Kick()
		<-watching
		net.Close()
	}
}

// Heap is memory for the operations of other packages. Hot.
func (e *Engine) Heap() *sys.Heap { return e.heap }
