package file

import (
	"cmp"

	"github.com/weft/weft/internal/msg/comm"
)

// Ranks of one host that write a few bytes each would only queue for the kernel's lock on the
// file. They must vote on the outcome anyway, so the bytes go to rank 0 with the votes, and it
// writes those that adjoin with one system call.

// pooledBytes makes an offering four cache lines.
const pooledBytes = 224

// offering is a rank's vote, and the bytes that it leaves to rank 0.
type offering struct {
	vote     [2]int64
	at, size int64
	data     [pooledBytes]byte
}

// pool is a file's memory for that, which is the same from call to call.
type pool struct {
	own     offering
	all     []offering // at rank 0
	joined  []byte
	verdict [2]int64
}

func (f *File) ownPool() *pool {
	if f.pool == nil {
		if f.pool = new(pool); f.comm.Rank() == 0 {
			f.pool.all, f.pool.joined = make([]offering, f.comm.Size()), make([]byte, 0, f.comm.Size()*pooledBytes)
		}
	}
	return f.pool
}

// writePooled is writeAtOnce and its vote, for a blocking call.
func (t *transfer) writePooled() (anyWaits bool, err error) {
	f := t.file
	p := f.ownPool()
	var failure error
	switch p.own.vote, p.own.size = [2]int64{}, 0; {
	case t.size > 0 && t.size <= pooledBytes && t.gapless() && !f.disk.exceeds(t.high):
		p.own.at, p.own.size = t.low, t.size
		t.memory.Pack(addressOf(p.own.data[:]), 0, t.size)
	case t.gainsByWaiting():
		p.own.vote[1] = 1
	default:
		failure = t.alone()
		p.own.vote[0] = f.codeOf(failure)
	}
	gather := comm.Collective{Kind: comm.Gather, Send: bytesOf(&p.own)}
	if p.all != nil {
		gather.Recv = bytesOf(&p.all[0])
	}
	if err := f.comm.RunSoon(&gather); err != nil {
		return false, err
	}
	if p.all != nil {
		failure = cmp.Or(failure, p.write(&f.disk))
		p.verdict = [2]int64{f.codeOf(failure)}
		for i := range p.all {
			p.verdict = [2]int64{max(p.verdict[0], p.all[i].vote[0]), max(p.verdict[1], p.all[i].vote[1])}
		}
	}
	err = broadcast(f, &p.verdict, 0)
	if err = f.outcome(failure, err, p.verdict[0]); err == nil {
		t.moved += p.own.size
	}
	return p.verdict[1] != 0, err
}

// write writes what has been offered, and returns the first failure.
func (p *pool) write(d *disk) (failure error) {
	var at int64
	joined := p.joined
	flush := func() {
		_, err := d.move(true, addressOf(joined), int64(len(joined)), at)
		failure, joined = cmp.Or(failure, err), joined[:0]
	}
	for i := range p.all {
		o := &p.all[i]
		if o.size == 0 {
			continue
		}
		if len(joined) > 0 && o.at != at+int64(len(joined)) {
			flush()
		}
		at, joined = o.at-int64(len(joined)), append(joined, o.data[:o.size]...)
	}
	if len(joined) > 0 {
		flush()
	}
	return failure
}
