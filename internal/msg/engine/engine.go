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

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/match"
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
	Callers         Callers
	Rank            int
	EagerLimit      int64 // the largest message that is sent before its receive is posted
	UnexpectedLimit int64 // memory for such messages, beyond which their senders wait
	Home            int   // the CPU to wait on, or -1
	Crowded         bool  // ranks outnumber the CPUs
	SharedProcess   bool  // other ranks are goroutines of this process
	Helper          bool  // a thread makes progress while the program computes
	Warnings        io.Writer
}

// Transfer is the arguments of a send or a receive.
type Transfer struct {
	Span
	Key  match.Key // the envelope of a send, or the pattern of a receive
	Peer int32     // a rank of the job, NoPeer, or for a receive AnyPeer
	// Continued says that the message is a segment of something, and not its last.
	// A receive takes the message either way, and reports which it was.
	Continued bool
}

// Engine is one rank's messaging state.
type Engine struct {
	lock   lock
	config Config
	shm    *shm.Endpoint
	peers  []peer

	posted     match.Receives
	unexpected match.Messages
	stored     int64 // memory that the unexpected messages take
	throttled  bool
	explained  bool // the program has been told of it

	// A ring is read only while something is expected from it, so that a message
	// which is a little early stays where it is and is not copied twice.
	watched   peerSet
	wildcards int32   // posted receives that take any peer
	blocked   peerSet // peers with packets waiting to go out
	boredom   uint32  // rises with each poll, until all rings are read
	turn      int     // the sender that wildcard receives try first
	probing   bool    // a probe has found nothing since peers were last nudged

	calls    calls
	unfenced uint32 // see Stored

	home     home
	relay    relay
	glances  glances
	quiet    uint32        // fruitless polls by all waiters together
	sleeping bool          // a caller sleeps in the kernel
	woken    chan struct{} // if others wait for that one, it closes this

	fault    fault
	journal  *Journal
	heap     *sys.Heap
	bounce   *[bounceSize]byte
	requests requestTable

	// Go objects that requests refer to. Hot code only counts them.
	holds      []hold
	tasks      []*runningTask
	taskCredit int
	orphans    []*Request
	dropped    []*datatype.Type

	helperDone chan struct{}
	closing    uint32
	closedBy   error
}

// peer is what this rank knows of another.
type peer struct {
	link    shm.Link
	rank    int32
	relayed bool // see relay

	expected  int32 // receives, transfers and answers that are awaited from it
	inWatched int32
	inBlocked int32
	inCalled  int32

	// The eager message whose pieces are coming goes to a receive, or else is stored.
	inflow sys.Ptr[Request]
	store  sys.Ptr[arrival]

	// Envelopes must go out in order. Accepted data has a queue of its own, so
	// that a long transfer holds up neither them nor the other direction.
	envelopes, transfers queue
}

// New returns a rank's engine, which needs Close. No lock is needed.
func New(endpoint *shm.Endpoint, config Config) *Engine {
	ranks := endpoint.Ranks()
	e := &Engine{config: config, shm: endpoint, peers: make([]peer, ranks), heap: new(sys.Heap), bounce: new([bounceSize]byte)}
	runtime.AddCleanup(e, (*sys.Heap).Close, e.heap)
	e.lock.init(config.Callers)
	e.home = newHome(config)
	endpoint.SetHome(config.Home)
	e.watched.members = make([]sys.Ptr[peer], ranks)
	e.blocked.members = make([]sys.Ptr[peer], ranks)
	e.calls.unanswered.members = make([]sys.Ptr[peer], ranks)
	for rank := range e.peers {
		e.peers[rank].rank = int32(rank)
		endpoint.Connect(&e.peers[rank].link, rank)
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
	defer e.lock.unlock()
	if e.fault.cause == none {
		e.closedBy = reason
		e.fail(fault{cause: closed})
	}
}

// Heap is memory for the operations of other packages. Hot.
func (e *Engine) Heap() *sys.Heap { return e.heap }

func (e *Engine) peer(rank int32) *peer { return sys.Index(e.peers, int(rank)) }

// peerSet is an unordered set in which each peer has at most one place.
type peerSet struct {
	members []sys.Ptr[peer]
	count   int
}

func (s *peerSet) at(i int) *peer { return sys.Index(s.members, i).Get() }

// add puts p in the set, unless its flag for this set says that it is there.
func (s *peerSet) add(p *peer, present *int32) {
	if *present == 0 {
		*present = 1
		*sys.Index(s.members, s.count) = sys.PtrTo(p)
		s.count++
	}
}

// drop removes the ith member, whose place the last one takes.
func (s *peerSet) drop(i int, present *int32) {
	*present = 0
	s.count--
	*sys.Index(s.members, i) = *sys.Index(s.members, s.count)
}

// expect notes one more thing awaited from p. Polling drops p when none is left.
func (e *Engine) expect(p *peer) {
	p.expected++
	e.watched.add(p, &p.inWatched)
}
