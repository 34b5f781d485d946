package comm

import (
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/internal/msg/accord"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
)

// Ranks that may disagree on a collective compare their ledgers, by calls. A rank that finds
// a difference tells all members, and the collective that it is in then fails wherever it
// waits. Later collectives work again. All here needs the lock.

// The calls, by their tag.
const (
	// probeCall has the account of a rank that has long been waiting. It is answered only
	// if it differs, which its target may find out when it has caught up.
	probeCall = iota + 1
	// queryCall has an account too, and is answered at once.
	queryCall
	answerCall
	verdictCall
)

// memo starts each call. An account or a verdict's text follows it.
type memo struct {
	Context uint64
	Serial  uint64 // of a query and its answer
	// Of a verdict: the collective that fails, and the larger size if sizes differ.
	Void   accord.Place
	Larger int64
}

// audit is a process's part in checking collectives.
type audit struct {
	on      bool
	met     bool // the world has ended
	leaving bool // and so have all other communicators
	excused bool // a collective has failed here

	sum         uint64 // the shares of the freed communicators
	retired     []*Comm
	retirements uint64
	serial      uint64
	awaited     map[uint64]bool // the queries of the last reckoning that have no answer yet
	surveyed    time.Duration
	early       []func(*Comm) bool // calls about communicators that are yet to be opened here
}

// dispute is what a communicator's ranks have told each other.
type dispute struct {
	asked    map[int32]accord.Counts   // how far this rank had got when it last probed each
	waiting  map[int32]*accord.Account // probes of ranks that are ahead
	answers  map[int32]answer
	verdicts map[accord.Place]error
	news     uint32 // answers and verdicts so far
}

type answer struct {
	*accord.Account
	serial uint64
}

func (c *Comm) disputed() *dispute {
	if c.dispute == nil {
		c.dispute = &dispute{
			asked: map[int32]accord.Counts{}, waiting: map[int32]*accord.Account{},
			answers: map[int32]answer{}, verdicts: map[accord.Place]error{},
		}
	}
	return c.dispute
}

func (c *Comm) told() bool { return c.dispute != nil && len(c.dispute.verdicts) > 0 }

func (p *Process) post(to int32, tag int32, m memo, body func([]byte) []byte) {
	head, _ := binary.Append(nil, binary.LittleEndian, &m) // its size is fixed
	p.engine.Notice(to, tag, body(head), false)
	p.engine.Summon()
}

func (c *Comm) sendAccount(to int32, tag int32, serial uint64, labelsUpTo int) {
	c.process.post(to, tag, memo{Context: c.context, Serial: serial}, func(head []byte) []byte { return c.account().Append(head, labelsUpTo) })
}

// query asks a peer for its account, and returns the serial number of the answer.
func (c *Comm) query(peer int32) uint64 {
	c.process.audit.serial++
	c.sendAccount(peer, queryCall, c.process.audit.serial, 0)
	return c.process.audit.serial
}

func (p *Process) hearMemo(from, tag int32, payload []byte) {
	if tag >= messageMemo {
		if p.checks != nil {
			p.checks.hear(from, tag, payload)
		}
		return
	}
	var m memo
	n, err := binary.Decode(payload, binary.LittleEndian, &m)
	if err != nil {
		return
	}
	body := slices.Clone(payload[n:])
	if tag == answerCall {
		delete(p.audit.awaited, m.Serial)
	}
	const mostEarly = 1 << 12
	switch c := p.audited(m.Context); {
	case c != nil:
		c.hear(from, tag, &m, body)
	case tag == queryCall:
		p.post(from, answerCall, m, slices.Clip)
	case len(p.audit.early) < mostEarly:
		p.audit.early = append(p.audit.early, func(c *Comm) bool {
			if c.context == m.Context {
				c.hear(from, tag, &m, body)
			}
			return c.context == m.Context
		})
	}
}

// hearEarly gives a new communicator the calls that came before it was opened.
func (c *Comm) hearEarly() {
	a := &c.process.audit
	a.early = slices.DeleteFunc(a.early, func(hear func(*Comm) bool) bool { return hear(c) })
}

func (c *Comm) hear(from int32, tag int32, m *memo, body []byte) {
	if tag == verdictCall {
		c.void(m, string(body))
		return
	}
	switch theirs, d := accord.ParseAccount(body), c.disputed(); {
	case tag == answerCall:
		d.answers[from] = answer{theirs, m.Serial}
		d.news++
	case theirs == nil:
	case tag == probeCall:
		d.waiting[from] = theirs
		c.consider(from, theirs, c.account())
		c.watched = len(d.waiting) > 0
	case differ(c.account(), theirs):
		c.sendAccount(from, answerCall, m.Serial, engine.MaxCall)
	default:
		c.sendAccount(from, answerCall, m.Serial, 0)
	}
}

func differ(mine, theirs *accord.Account) bool {
	return accord.First(mine, theirs) != nil || accord.Missing(theirs, mine) != nil || accord.Missing(mine, theirs) != nil
}

// consider answers a probe that shows a difference, and drops one that cannot come to show any.
func (c *Comm) consider(peer int32, theirs, mine *accord.Account) {
	if differ(mine, theirs) {
		c.sendAccount(peer, answerCall, 0, engine.MaxCall)
	}
	if !mine.Behind(&theirs.Standing) {
		delete(c.dispute.waiting, peer)
	}
}

// reconsider goes through the probes again, once this rank has reached a call that one of
// them is about, or has ended. While any waits, collectives keep out of hot code.
func (c *Comm) reconsider() {
	var mine *accord.Account
	for peer, theirs := range c.dispute.waiting {
		if mine == nil {
			mine = c.account()
		}
		c.consider(peer, theirs, mine)
	}
	c.watched = len(c.dispute.waiting) > 0
}

// condemn makes a collective fail, at every rank that waits in it.
func (c *Comm) condemn(call accord.Place, d *accord.Difference) {
	const longest = engine.MaxCall / 2
	m, text := memo{Context: c.context, Void: call, Larger: d.Larger()}, d.Describe(c.title())
	if text = text[:min(len(text), longest)]; d.Place != call {
		m.Larger = 0
	}
	c.void(&m, text)
	for _, member := range c.whole.local.Members() {
		if member != c.local.At(c.rank) {
			c.process.post(member, verdictCall, m, func(head []byte) []byte { return append(head, text...) })
		}
	}
}

func (c *Comm) void(m *memo, text string) {
	d, class := c.disputed(), errs.NotSame
	if m.Larger > c.account().SizeAt(m.Void) {
		class = errs.Truncate
	}
	if d.verdicts[m.Void] == nil {
		d.verdicts[m.Void] = errs.New(class, "%s", text)
	}
	if d.news++; c.ledger != nil {
		c.ledger.Forgetful = true
	}
	c.process.audit.excused = true
	c.dropPrecedent()
}

// title names the communicator in a message.
func (c *Comm) title() accord.Venue {
	noun, which := c.identity()
	switch {
	case c == c.process.World:
		return accord.Venue{Name: "MPI_COMM_WORLD"}
	case noun != "communicator":
		return accord.Venue{Name: "the " + noun + " " + which, Noun: noun}
	case c.givenName() != "":
		return accord.Venue{Name: "the communicator " + which}
	case c.remote != nil:
		return accord.Venue{Name: fmt.Sprintf("an intercommunicator of %d and %d ranks", min(c.Size(), c.peerCount), max(c.Size(), c.peerCount))}
	}
	return accord.Venue{Name: fmt.Sprintf("a communicator of %d ranks", c.Size())}
}
