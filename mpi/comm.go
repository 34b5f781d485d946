package mpi

import (
	"sync/atomic"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/info"
	"github.com/weft/weft/internal/msg/trail"
)

// Ranks, tags and colours with a special meaning.
const (
	AnySource = -1        // as a source, matches every rank
	AnyTag    = -2        // as a receive's tag, matches every tag
	ProcNull  = -3        // as a source or destination, makes the call do nothing
	Root      = -4        // as the root, is the caller itself, on an intercommunicator
	Undefined = -32766    // no colour, rank or count
	MaxTag    = 1<<31 - 1 // the largest tag
)

// A Comm is a communicator: a group of ranks, whose messages are apart from those
// of every other. An intercommunicator joins two groups, and the ranks that its
// calls name are those of the remote one.
//
// A rank that is left out of a new communicator gets nil, on which every call that
// can fail gives [ErrComm].
type Comm struct {
	core    *comm.Comm
	process *process
	calls   *trail.Trail
	handler atomic.Pointer[ErrorHandler]
	name    atomic.Pointer[string]
}

func (p *process) wrap(core *comm.Comm, parent *Comm) *Comm {
	c := &Comm{core: core, process: p, calls: p.Trail()}
	core.Attrs.Owner = c
	if parent != nil {
		c.handler.Store(parent.handler.Load())
	}
	return c
}

func (c *Comm) absent() bool { return c == nil || c.core == nil }

// Rank is the caller's place in c, from 0.
func (c *Comm) Rank() int { return c.core.Rank() }

// Size is the number of ranks in c, or in an intercommunicator's local group.
func (c *Comm) Size() int { return c.core.Size() }

// Self returns the communicator that holds the caller alone.
func (c *Comm) Self() *Comm { return c.process.self }

// Name returns what SetName gave.
func (c *Comm) Name() string {
	if name := c.name.Load(); name != nil {
		return *name
	}
	return ""
}

// SetName names c at this rank.
func (c *Comm) SetName(name string) { c.name.Store(&name) }

// Compare says how alike two communicators are.
func (c *Comm) Compare(other *Comm) Relation { return relation(c.core.Compare(other.core)) }

// derive makes a communicator from c.
func (c *Comm) derive(call string, construct func() (*comm.Comm, error)) (*Comm, error) {
	if c.absent() {
		return nil, c.fail(call, errNilComm)
	}
	core, err := construct()
	if err != nil || core == nil {
		return nil, c.report(call, err)
	}
	return c.process.wrap(core, c), nil
}

// Dup returns a communicator with the same ranks, and with the attributes that ask
// to be copied. It is collective, like the other calls that make communicators.
func (c *Comm) Dup() (*Comm, error) {
	defer c.trail().Enter().Leave()
	dup, err := c.derive("Dup", func() (*comm.Comm, error) { return c.core.Dup() })
	if err != nil {
		return nil, err
	}
	if err := c.core.Attrs.Copy(&dup.core.Attrs); err != nil {
		_ = dup.Free() // the first error is the one to report
		return nil, c.fail("Dup", err)
	}
	return dup, nil
}

// Idup starts a [Comm.Dup]. The communicator can be used once the request has
// completed. If an attribute cannot be copied, both come with the error.
func (c *Comm) Idup() (*Comm, Request, error) {
	defer c.trail().Enter().Leave()
	r := Request{comm: c}
	dup, err := c.derive("Idup", func() (core *comm.Comm, err error) {
		core, r.id, err = c.core.Idup()
		return core, err
	})
	if err != nil {
		return nil, Request{}, err
	}
	return dup, r, c.report("Idup", c.core.Attrs.Copy(&dup.core.Attrs))
}

// Split returns the communicator of the ranks that give the same color, ordered by
// key and then by rank. A color is [Undefined], which gives nil, or not negative.
func (c *Comm) Split(color, key int) (*Comm, error) {
	defer c.trail().Enter().Leave()
	return c.derive("Split", func() (*comm.Comm, error) { return c.core.Split(color, key) })
}

// SplitShared is [Comm.Split] into the ranks that share a host's memory.
func (c *Comm) SplitShared(key int) (*Comm, error) {
	defer c.trail().Enter().Leave()
	return c.derive("SplitShared", func() (*comm.Comm, error) { return c.core.SplitShared(true, key) })
}

// Create returns the communicator of a group of c's ranks, or nil outside it. All
// of c's ranks call it, and the members of a group all give that group.
func (c *Comm) Create(g Group) (*Comm, error) {
	defer c.trail().Enter().Leave()
	return c.derive("Create", func() (*comm.Comm, error) { return c.core.Create(g.core()) })
}

// CreateGroup is [Comm.Create] that only the group's members call. The tag tells
// apart calls that are under way at once.
func (c *Comm) CreateGroup(g Group, tag int) (*Comm, error) {
	defer c.trail().Enter().Leave()
	return c.derive("CreateGroup", func() (*comm.Comm, error) { return c.core.CreateGroup(g.core(), tag) })
}

// CreateInter returns an intercommunicator between c's ranks and those of another
// communicator, which call it too. Rank leader of c reaches the other leader as
// rank remoteLeader of bridge; those two arguments count only there.
func (c *Comm) CreateInter(leader int, bridge *Comm, remoteLeader, tag int) (*Comm, error) {
	defer c.trail().Enter().Leave()
	var peer *comm.Comm
	if bridge != nil {
		peer = bridge.core
	}
	return c.derive("CreateInter", func() (*comm.Comm, error) { return c.core.CreateInter(leader, peer, remoteLeader, tag) })
}

// Merge returns one communicator of both groups of an intercommunicator. The group
// that gives high comes last.
func (c *Comm) Merge(high bool) (*Comm, error) {
	defer c.trail().Enter().Leave()
	return c.derive("Merge", func() (*comm.Comm, error) { return c.core.Merge(high) })
}

// Free deletes c's attributes and releases it. Operations that have started complete.
func (c *Comm) Free() error {
	defer c.trail().Enter().Leave()
	return c.end("Free", (*comm.Comm).Free)
}

func (c *Comm) end(call string, release func(*comm.Comm) error) error {
	if c.absent() {
		return c.fail(call, errNilComm)
	}
	if c.core != c.process.World && c.core != c.process.Self {
		if err := c.core.Attrs.Clear(); err != nil {
			return c.fail(call, err)
		}
	}
	if err := release(c.core); err != nil {
		return c.fail(call, err)
	}
	c.process.parent.CompareAndSwap(c, nil)
	return nil
}

// Info is a set of hints, such as "mpi_assert_no_any_tag": "true".
type Info map[string]string

// Info returns the hints that c uses, with their defaults.
func (c *Comm) Info() Info { return infoOf(c.core.Hints()) }

func infoOf(hints *info.Info) Info {
	result := Info{}
	for _, key := range hints.Keys() {
		result[key], _ = hints.Get(key)
	}
	return result
}

// hintsOf merges sets of hints. Of two values for a key, the later counts.
func hintsOf(sets ...Info) (*info.Info, error) {
	merged := new(info.Info)
	for _, hints := range sets {
		for key, value := range hints {
			if err := merged.Set(key, value); err != nil {
				return nil, errs.New(errs.Info, "%v", err)
			}
		}
	}
	return merged, nil
}

// SetInfo gives c hints. Those that it does not know are ignored.
func (c *Comm) SetInfo(hints Info) error {
	defer c.trail().Enter().Leave()
	if c.absent() {
		return c.fail("SetInfo", errNilComm)
	}
	converted, err := hintsOf(hints)
	if err != nil {
		return c.fail("SetInfo", err)
	}
	c.core.SetHints(converted)
	return nil
}
