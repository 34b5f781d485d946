package comm

import (
	"slices"

	"github.com/weft/weft/internal/msg/accord"
	"github.com/weft/weft/internal/msg/attr"
	"github.com/weft/weft/internal/msg/coll"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/group"
	"github.com/weft/weft/internal/msg/info"
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/msg/trail"
)

// Ranks, tags and colours with a special meaning, numbered as in the standard ABI.
const (
	AnySource = match.AnySource
	AnyTag    = match.AnyTag
	ProcNull  = engine.NoPeer
	Root      = coll.Root
	Undefined = group.Undefined
	// MaxTag is the largest tag.
	MaxTag = 1<<31 - 1
)

// Comm is an intracommunicator or an intercommunicator.
type Comm struct {
	// Attrs are the communicator's attributes; their Owner is the face's object.
	// The face copies them after Dup and clears them before Free.
	Attrs attr.Set

	*members
	process *Process
	engine  *engine.Engine
	context uint64
	origin  trail.Call // that made it
	usable  bool       // its context is agreed, and it is not freed

	// The engine's lock guards the rest.
	requested     uint64 // nonblocking and persistent collectives so far
	sequence      uint64
	blocking      *runner   // reused by blocking collectives
	recent        *recent   // has that one, unless it is nil
	runners       []*runner // reused by nonblocking ones
	running       bool      // a blocking one is under way
	watched       bool      // a peer's probe waits for this rank to catch up
	excused       bool
	ledger        *accord.Ledger // nil until the first collective
	dispute       *dispute
	sendBuffer    *SendBuffer
	sessionBuffer *SendBuffer
	lastPart      *members // what the last split gave
	hints         *info.Info
	tenant        Tenant
	older, newer  *Comm
	health
}

func (p *Process) closedComm(m *members) *Comm {
	return &Comm{members: m, process: p, engine: p.engine, origin: p.Trail().Current()}
}

func (p *Process) newComm(m *members, context uint64) *Comm {
	p.engine.Lock()
	defer p.engine.Unlock()
	return p.closedComm(m).open(context)
}

// open makes a communicator usable. It needs the lock.
func (c *Comm) open(context uint64) *Comm {
	c.context, c.usable = context, true
	if c.older, c.process.live = c.process.live, c; c.older != nil {
		c.older.newer = c
	}
	if c.catchUp(); len(c.process.audit.early) > 0 {
		c.hearEarly()
	}
	return c
}

// Process returns the rank that the communicator belongs to. Hot.
func (c *Comm) Process() *Process { return c.process }

// Rank is this rank's place in the local group. Hot.
func (c *Comm) Rank() int { return c.rank }

// Size is the size of the local group. Hot.
func (c *Comm) Size() int { return c.local.Size() }

// Peers is the number of ranks that calls can name, and so of the parts of a "v"
// collective: the remote group's size if there is one, and otherwise Size. Hot.
func (c *Comm) Peers() int { return c.peerCount }

// Group returns the local group.
func (c *Comm) Group() *group.Group { return c.local }

// RemoteGroup returns an intercommunicator's other group, and otherwise nil.
func (c *Comm) RemoteGroup() *group.Group { return c.remote }

// Compare says how alike two communicators are.
func (c *Comm) Compare(other *Comm) group.Relation {
	if c == other {
		return group.Ident
	}
	if (c.remote == nil) != (other.remote == nil) {
		return group.Unequal
	}
	return max(group.Congruent, c.local.Compare(other.local), c.peers.Compare(other.peers))
}

// Free releases the communicator. Operations that have started on it complete.
func (c *Comm) Free() error {
	p := c.process
	if c == p.World || c == p.Self {
		return errs.New(errs.Comm, "a predefined communicator cannot be freed")
	}
	c.engine.Lock()
	defer c.engine.Unlock()
	if !c.usable {
		return c.explain(flawComm, 0)
	}
	if c.sendBuffer != nil {
		if err := c.sendBuffer.drain(); err != nil {
			return err
		}
	}
	if c.newer != nil {
		c.newer.older = c.older
	} else {
		p.live = c.older
	}
	if c.older != nil {
		c.older.newer = c.newer
	}
	c.usable, c.older, c.newer = false, nil, nil
	c.retire()
	if p.bury(c); !p.site.Survives && p.agreements[c.context].idle() {
		delete(p.agreements, c.context)
	}
	return nil
}

// bury keeps a freed communicator for as long as it has requests, whose errors still
// go to its handler. It needs the lock.
func (p *Process) bury(c *Comm) {
	const batch = 32
	if p.freed = append(p.freed, c); len(p.freed) < batch || !p.engine.WorthAPass(len(p.freed)) {
		return
	}
	used := map[uint64]bool{}
	for r := range p.engine.Requests {
		used[r.Context()&^laneMask] = true
	}
	p.freed = slices.DeleteFunc(p.freed, func(c *Comm) bool { return !used[c.context] })
}

// owner returns the communicator that uses a context, or nil. It needs the lock.
func (p *Process) owner(context uint64) *Comm {
	context &^= laneMask
	for c := p.live; c != nil; c = c.older {
		if c.context == context {
			return c
		}
	}
	if i := slices.IndexFunc(p.freed, func(c *Comm) bool { return c.context == context }); i >= 0 {
		return p.freed[i]
	}
	return nil
}
