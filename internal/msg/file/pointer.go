package file

import (
	"cmp"
	"encoding/binary"
	"math"
	"sync/atomic"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/msg/transport/shm"
	"github.com/weft/weft/internal/sys"
)

// Whence is what a seek counts from, numbered as in the standard ABI.
type Whence int

// The places to count from.
const (
	FromCurrent Whence = 401 + iota
	FromEnd
	FromStart
)

// Position is where the individual pointer is, in etypes.
func (f *File) Position() (int64, error) { return f.view.Load().etypes(f.position.Load()), f.maySeek() }

// SeekIndividual moves the individual pointer.
func (f *File) SeekIndividual(offset int64, whence Whence) error {
	position, err := f.target(f.position.Load(), offset, whence)
	if err == nil {
		f.position.Store(position)
	}
	return err
}

// target returns where in the stream a seek goes.
func (f *File) target(current, offset int64, whence Whence) (int64, error) {
	if f.closed.Load() {
		return 0, errClosed
	}
	v := f.view.Load()
	if err := f.maySeek(); err != nil {
		return 0, err
	}
	switch whence {
	case FromStart:
		current = 0
	case FromEnd:
		size, err := f.Size()
		if err != nil {
			return 0, err
		}
		current = v.end(size)
	case FromCurrent:
	default:
		return 0, errs.New(errs.Arg, "whence %d is not the start, the end or the current position", whence)
	}
	if current = v.etypes(current); offset > math.MaxInt64-current {
		return 0, errTooFar
	}
	return v.bytes(current + offset)
}

// SharedPosition is where the shared pointer is, in etypes.
func (f *File) SharedPosition() (int64, error) {
	f.use.RLock()
	defer f.use.RUnlock()
	if f.closed.Load() {
		return 0, errClosed
	}
	position, err := f.shared.add(f, 0)
	return f.view.Load().etypes(position), err
}

// SeekShared moves the shared pointer. It is collective.
func (f *File) SeekShared(offset int64, whence Whence) error {
	if err := f.settle(); err != nil {
		return err
	}
	err := f.same(nil, "the offset or whence", offset, int64(whence))
	if err != nil {
		return err
	}
	if f.comm.Rank() == 0 {
		var position int64
		if position, err = f.target(f.shared.word.Load(), offset, whence); err == nil {
			f.shared.set(f, position)
		}
	}
	return f.agree(err)
}

// inRankOrder moves the shared pointer past so many bytes of each rank in turn, and
// returns where this rank's start.
func (f *File) inRankOrder(n int64) (int64, error) {
	last, sum, start := f.comm.Size()-1, f.shared.turn[:1], &f.shared.turn[1]
	sum[0] = n
	err := f.comm.RunSoon(&comm.Collective{Kind: comm.Scan, InPlace: true, Recv: words(sum), Op: reduce.Sum})
	if err == nil && f.comm.Rank() == last {
		*start, err = f.shared.add(f, sum[0])
	}
	err = cmp.Or(err, broadcast(f, start, last))
	return *start + sum[0] - n, err
}

// sharedPointer is a word of rank 0's that counts bytes of the stream. The ranks that
// can map it add to it themselves, and the others call on rank 0 to do so. Either way
// rank 0 may be computing meanwhile, and no file is needed to hold the word.
type sharedPointer struct {
	word *atomic.Int64 // nil if it cannot be mapped
	heap uintptr       // what this rank allocated for it
	turn [2]int64      // for inRankOrder
	// moved says that this rank may have left the word above zero.
	moved atomic.Bool

	// The engine's lock guards the rest.
	tickets int32
	answers map[int32]int64
}

// found makes the word at rank 0, and returns its place for the others.
func (p *sharedPointer) found(f *File, position int64) (place shm.Place) {
	e, c := f.engine, f.comm
	e.Lock()
	defer e.Unlock()
	p.moved.Store(position != 0)
	if p.word = new(atomic.Int64); c.Size() == 1 {
		p.word.Store(position)
		return 0
	}
	// Without room in the shared heap, all the others call.
	if addr, err := e.Allocate(sys.CacheLine, sys.CacheLine); err == nil {
		p.word, p.heap, place = sys.At[atomic.Int64](addr), addr, e.Locate(addr, sys.CacheLine)
	}
	p.word.Store(position)
	e.Serve(c.Context(), func(key match.Key, question []byte) {
		n := int64(binary.LittleEndian.Uint64(question))
		// This fails only once the engine has, and that ends the caller's wait too.
		_ = e.Call(c.Peer(int(key.Source)), key, encode(p.word.Add(n)-n), nil)
	})
	return place
}

func encode(n int64) []byte { return binary.LittleEndian.AppendUint64(nil, uint64(n)) }

func (p *sharedPointer) join(f *File, place shm.Place) {
	e := f.engine
	e.Lock()
	defer e.Unlock()
	if place != 0 {
		p.word = sys.At[atomic.Int64](e.Reach(f.comm.Peer(0), place, sys.CacheLine))
	}
	if p.word == nil {
		p.answers = map[int32]int64{}
		e.Serve(f.comm.Context(), func(key match.Key, answer []byte) {
			p.answers[key.Tag] = int64(binary.LittleEndian.Uint64(answer))
		})
	}
}

// touch comes before this rank moves the pointer. Hot.
func (p *sharedPointer) touch() {
	if !p.moved.Load() {
		p.moved.Store(true)
	}
}

// add moves the pointer, and returns where it was.
func (p *sharedPointer) add(f *File, n int64) (int64, error) {
	if p.touch(); p.word != nil {
		return p.word.Add(n) - n, nil
	}
	e := f.engine
	e.Lock()
	defer e.Unlock()
	p.tickets = (p.tickets + 1) & math.MaxInt32
	key := match.Key{Context: f.comm.Context(), Source: int32(f.comm.Rank()), Tag: p.tickets}
	err := e.Call(f.comm.Peer(0), key, encode(n), nil)
	for w := new(engine.Waiter); err == nil; err = e.Idle(w) {
		if position, ok := p.answers[key.Tag]; ok {
			delete(p.answers, key.Tag)
			return position, nil
		}
	}
	return 0, err
}

// set is for when no rank can be using the pointer. Only rank 0 need call it.
func (p *sharedPointer) set(f *File, position int64) {
	if p.moved.Store(position != 0); f.comm.Rank() == 0 {
		p.word.Store(position)
	}
}

func (p *sharedPointer) release(f *File) {
	f.engine.Lock()
	defer f.engine.Unlock()
	if f.engine.Serve(f.comm.Context(), nil); p.heap != 0 {
		f.engine.Deallocate(p.heap)
	}
}
