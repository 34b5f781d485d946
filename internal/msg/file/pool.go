package file

import (
	"cmp"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/sys"
)

// Ranks of one host that write a few bytes each would only queue for the kernel's lock on the
// file. They must vote on the outcome anyway, so the bytes go to rank 0 with the votes, and it
// writes those that adjoin with one system call.

// pooledBytes makes an offering four cache lines.
const pooledBytes = 224

// vote is the code of a failure, and 1 if a rank waits to exchange data.
type vote struct{ code, waits int64 }

// offering is a rank's vote, and the bytes that it leaves to rank 0.
type offering struct {
	vote
	at, size int64
	data     [pooledBytes]byte
}

func (o *offering) addr() uintptr { return uintptr(sys.PtrTo(&o.data)) }

// pool is a file's memory for that, which is the same from call to call.
type pool struct {
	own          offering
	all          []offering // at rank 0
	joined       []byte
	verdict      vote
	gather, tell comm.Collective
}

// How far a pooled write has got. Beyond the first, they are the tokens of TryPooled.
const (
	offered comm.Token = comm.Declined + iota
	gathering
	gathered
	decided
	telling
	told
)

// pools reports whether blocking collective writes go so. Hot.
func (f *File) pools() bool {
	return f.hosts == 1 && f.disk.caching == local && !f.disk.alwaysLocks && f.tuning.Load().buffering[1] == automatic
}

func (f *File) ownPool() *pool {
	if f.pool != nil {
		return f.pool
	}
	p := new(pool)
	p.gather, p.tell = comm.Collective{Kind: comm.Gather, Send: bytesOf(&p.own)}, comm.Collective{Kind: comm.Bcast, Recv: bytesOf(&p.verdict)}
	if f.comm.Rank() == 0 {
		p.all, p.joined = make([]offering, f.comm.Size()), make([]byte, f.comm.Size()*pooledBytes)
		p.gather.Recv = bytesOf(&p.all[0])
	}
	f.pool = p
	return p
}

// writePooled is together for a file that pools.
func (t *transfer) writePooled() error {
	f := t.file
	own := &f.ownPool().own
	var failure error
	switch own.vote, own.size = (vote{}), 0; {
	case t.size > 0 && t.size <= pooledBytes && t.gapless() && !f.disk.exceeds(t.high):
		own.at, own.size = t.low, t.size
		t.memory.Pack(own.addr(), 0, t.size)
	case t.gainsByWaiting():
		own.waits = 1
	default:
		failure = t.alone()
		own.code = f.codeOf(failure)
	}
	return t.concludePooled(offered, failure)
}

func (t *transfer) concludePooled(stage comm.Token, failure error) (err error) {
	f, p := t.file, t.file.pool
	switch stage {
	case offered:
		err = f.comm.RunSoon(&p.gather)
	case gathering:
		err = f.comm.Resume(&p.gather)
	}
	if err != nil {
		return err
	}
	if stage < decided && p.all != nil {
		for i := 0; i < len(p.all); {
			if at, n := p.join(&i); n > 0 {
				_, err := f.disk.move(true, p.joinedAddr(), n, at)
				failure = cmp.Or(failure, err)
			}
		}
		p.decide(f.codeOf(failure))
	}
	if stage < telling {
		err = f.comm.RunSoon(&p.tell)
	} else if stage == telling {
		err = f.comm.Resume(&p.tell)
	}
	if err := f.outcome(failure, err, p.verdict.code); err != nil {
		return err
	}
	if t.moved += p.own.size; p.verdict.waits == 0 {
		return nil
	}
	return t.exchanging(direct{f})
}

// join copies the offerings from the ith on to joined for as long as they adjoin, moves i past
// them, and returns where they belong. Hot.
func (p *pool) join(i *int) (at, n int64) {
	for ; *i < len(p.all); *i++ {
		o := sys.Index(p.all, *i)
		if n == 0 {
			at = o.at
		} else if o.size > 0 && o.at != at+n {
			break
		}
		sys.Move(p.joinedAddr()+uintptr(n), o.addr(), o.size)
		n += o.size
	}
	return at, n
}

func (p *pool) joinedAddr() uintptr { return uintptr(sys.PtrTo(sys.Index(p.joined, 0))) }

// decide takes the code of rank 0's failure. Hot.
func (p *pool) decide(code int64) {
	p.verdict = vote{code: code}
	for i := range p.all {
		o := sys.Index(p.all, i)
		p.verdict = vote{max(p.verdict.code, o.code), max(p.verdict.waits, o.waits)}
	}
}

// TryPooled is TryDo for a collective write of a few bytes, which it takes as an independent one.
// After any token but comm.Done and comm.Declined, ResumePooled must follow. Hot.
func (f *File) TryPooled(a *Access) (moved int64, token comm.Token) {
	p := f.pool
	if p == nil || !f.pools() || f.queues[collective].pending > 0 {
		return 0, comm.Declined
	}
	memory, at := f.claim(a, &f.position, pooledBytes)
	if at < 0 {
		return 0, comm.Declined
	}
	p.own.vote, p.own.at, p.own.size = vote{}, at, memory.Size
	sys.Move(p.own.addr(), memory.View.Base, memory.Size)
	switch f.comm.TryRun(&p.gather) {
	case comm.Done:
		return memory.Size, f.tryConclude(p)
	case comm.Unfinished:
		return 0, gathering
	}
	if a.Place == Individual {
		f.position.Add(-memory.Size)
	}
	return 0, comm.Declined
}

func (f *File) tryConclude(p *pool) comm.Token {
	for i := 0; i < len(p.all); {
		if at, n := p.join(&i); n > 0 && (f.disk.exceeds(at+n) || sys.Transfer(true, f.disk.fd, p.joinedAddr(), n, at) != n) {
			return gathered
		}
	}
	p.decide(0)
	switch token := f.comm.TryRun(&p.tell); {
	case token == comm.Declined:
		return decided
	case token == comm.Unfinished:
		return telling
	case p.verdict != vote{}:
		return told
	}
	return comm.Done
}

// ResumePooled finishes what TryPooled began.
func (f *File) ResumePooled(stage comm.Token) (comm.Status, error) {
	f.use.RLock()
	defer f.use.RUnlock()
	size := f.pool.own.size
	t := transfer{Access: Access{Kind: Kind{Write: true, Collective: true}}, file: f, view: f.view.Load(), tuning: f.tuning.Load(), size: size}
	return t.finish(t.concludePooled(stage, nil))
}
