package engine

import (
	"bytes"
	"errors"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"
	"weak"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/group"
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/msg/transport/shm"
	"github.com/weft/weft/internal/sys"
)

// newEngines returns engines that one goroutine drives in turn, so that a test
// decides which rank runs when.
func newEngines(t *testing.T, ranks int, config Config) []*Engine {
	segment, err := shm.Map(-1, ranks)
	if err != nil {
		t.Fatal(err)
	}
	engines := make([]*Engine, ranks)
	for rank := range engines {
		config.Rank, config.Ranks, config.Neighbours, config.Home = rank, ranks, group.Range(ranks).Members(), -1
		e := New(segment.Open(rank), config)
		t.Cleanup(func() { e.Close(errors.New("closed")) })
		engines[rank] = e
	}
	return engines
}

var usual = Config{EagerLimit: 64 << 10, UnexpectedLimit: 1 << 20}

func spanOf(t *testing.T, data []byte) *Span {
	t.Cleanup(func() { clear(data) }) // keeps it alive
	return &Span{View: datatype.Bytes(sys.HeapAddress(unsafe.Pointer(unsafe.SliceData(data)))), Size: int64(len(data))}
}

func pattern(n int) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(i * 7 % 251)
	}
	return data
}

func started(e *Engine, r func() *Request) *Request {
	e.Lock()
	defer e.Unlock()
	request := r()
	e.Start(request)
	return request
}

func isend(e *Engine, to, tag int32, s *Span, mode Mode) *Request {
	return started(e, func() *Request {
		return e.NewSend(&Transfer{Span: *s, Key: match.Key{Source: int32(e.config.Rank), Tag: tag}, Peer: to}, mode)
	})
}

func irecv(e *Engine, from, tag int32, s *Span) *Request {
	return started(e, func() *Request {
		return e.NewReceive(&Transfer{Span: *s, Key: match.Key{Source: from, Tag: tag}, Peer: from})
	})
}

func await(t *testing.T, e *Engine, r *Request) {
	t.Helper()
	watchdog := time.AfterFunc(time.Minute, func() { e.Close(errors.New("the wait hung")) })
	defer watchdog.Stop()
	e.Lock()
	defer e.Unlock()
	if err := e.Await(r); err != nil {
		t.Fatal(err)
	}
}

// settle runs engines without helpers until nothing moves.
func settle(engines ...*Engine) {
	for progress := true; progress; {
		progress = false
		for _, e := range engines {
			progress = e.Poll() || e.sweep(0) || progress
		}
	}
}

func TestPacketWithoutAHandlerNamesThePeer(t *testing.T) {
	for kind, want := range map[uint8]string{
		99:              "rank 2 of the job sent a packet of unknown kind 99",
		0:               "rank 2 of the job sent a packet of unknown kind 0",
		dataPacket:      "rank 2 of the job sent a packet of kind 5 that fits no operation",
		acceptPacket:    "rank 2 of the job sent a packet of kind 4 that fits no operation",
		withdrawnPacket: "rank 2 of the job sent a packet of kind 7 that fits no operation",
	} {
		engines := newEngines(t, 3, usual)
		r := irecv(engines[0], 1, 0, spanOf(t, nil))
		engines[2].sendTerms(engines[2].peer(0), kind, match.Key{}, &terms{size: 8, sender: r.id})
		engines[0].Lock()
		err := engines[0].Await(r)
		engines[0].Unlock()
		if !errors.Is(err, errs.Intern) || !strings.Contains(err.Error(), want) {
			t.Errorf("kind %d gave %v, want %q", kind, err, want)
		}
	}
}

func TestFloodOfUnexpectedMessagesIsBounded(t *testing.T) {
	for _, size := range []int{8, 3000, 60_000} {
		engines := newEngines(t, 2, usual)
		sender, receiver, data := engines[0], engines[1], pattern(size)
		span, sent := spanOf(t, data), int32(0)
		for r := isend(sender, 1, 0, span, 0); ; r = isend(sender, 1, sent, span, 0) {
			sent++
			if settle(engines...); r.Pending() {
				break
			}
			if receiver.stored > 2*usual.UnexpectedLimit {
				t.Fatalf("%d-byte messages take %d bytes, and the sender still does not wait", size, receiver.stored)
			}
		}
		got := make([]byte, size)
		into := spanOf(t, got)
		for tag := range sent {
			r := irecv(receiver, 0, match.AnyTag, into)
			if settle(engines...); r.Pending() || r.Result().Tag != tag || !bytes.Equal(got, data) {
				t.Fatalf("message %d of %d came as %+v", tag, sent, r.Result())
			}
			clear(got)
		}
		if receiver.stored != 0 || sender.peer(1).link.Throttled() {
			t.Errorf("after the flood %d bytes are stored, or the sender is still held back", receiver.stored)
		}
	}
}

func TestRankThatHoldsItsSendersBackAndWaitsSaysSo(t *testing.T) {
	config, warning := usual, new(strings.Builder)
	config.Warnings = warning
	engines := newEngines(t, 2, config)
	for span := spanOf(t, pattern(30_000)); !engines[1].throttled; settle(engines...) {
		isend(engines[0], 1, 0, span, 0)
	}
	engines[1].Lock()
	defer engines[1].Unlock()
	for w, start := new(Waiter), time.Now(); warning.Len() == 0 && time.Since(start) < time.Minute; {
		if err := engines[1].Idle(w); err != nil {
			t.Fatal(err)
		}
	}
	if want := "rank 1 is waiting, and holds 1 MiB of messages"; !strings.Contains(warning.String(), want) {
		t.Errorf("got %q, want %q", warning.String(), want)
	}
}

func TestFloodOfOffersIsBounded(t *testing.T) {
	engines, span := newEngines(t, 2, usual), spanOf(t, pattern(8))
	const flood = 50_000
	for range flood {
		isend(engines[0], 1, 0, span, 0)
	}
	if settle(engines...); engines[1].stored > 3*usual.UnexpectedLimit {
		t.Errorf("%d bytes are stored", engines[1].stored)
	}
	// A message behind the flood must still reach its receive.
	isend(engines[0], 1, 1, span, 0)
	r := irecv(engines[1], 0, 1, spanOf(t, make([]byte, 8)))
	if settle(engines...); r.Pending() {
		t.Error("the last message is stuck")
	}
}

func TestReceiveTakesOverAMessageThatHasPartlyCome(t *testing.T) {
	engines := newEngines(t, 2, usual)
	data, got := pattern(40_000), make([]byte, 40_000)
	isend(engines[0], 1, 0, spanOf(t, data), 0)
	engines[1].consume(engines[1].peer(0), 2, true)
	if a := engines[1].peer(0).store.Get(); a == nil || a.have == 0 {
		t.Fatal("the message has not partly come")
	}
	r := irecv(engines[1], 0, 0, spanOf(t, got))
	if settle(engines...); r.Pending() || !bytes.Equal(got, data) {
		t.Error("the message is wrong")
	}
}

func TestRankThatNeverReadsBlocksNoOther(t *testing.T) {
	engines := newEngines(t, 3, usual)
	data, got := pattern(1<<20), make([]byte, 1<<20)
	for range 20 {
		isend(engines[0], 2, 0, spanOf(t, data[:60_000]), 0)
	}
	for _, size := range []int{len(data), 50_000, 4097} {
		isend(engines[0], 1, 0, spanOf(t, data[:size]), Unsplit)
		r := irecv(engines[1], 0, 0, spanOf(t, got))
		if settle(engines[:2]...); r.Pending() || !bytes.Equal(got[:size], data[:size]) {
			t.Fatalf("%d bytes did not arrive", size)
		}
		clear(got)
	}
}

func TestHelperMovesMessagesForARankThatComputes(t *testing.T) {
	config := usual
	config.Helper = true
	data := pattern(3 << 20)
	for _, waiter := range []int{0, 1} {
		engines, got := newEngines(t, 2, config), make([]byte, len(data))
		requests := []*Request{isend(engines[0], 1, 0, spanOf(t, data), 0), irecv(engines[1], 0, 0, spanOf(t, got))}
		await(t, engines[waiter], requests[waiter])
		await(t, engines[1-waiter], requests[1-waiter])
		if !bytes.Equal(got, data) {
			t.Error("the message is wrong")
		}
	}
}

func TestCancel(t *testing.T) {
	config := usual
	config.Helper = true
	engines := newEngines(t, 2, config)
	e, span := engines[0], spanOf(t, pattern(8))
	cancelled := func(r *Request) bool {
		e.Lock()
		e.Cancel(r)
		e.Unlock()
		await(t, e, r)
		return r.Result().Cancelled
	}
	if !cancelled(irecv(e, 1, 0, span)) || !cancelled(irecv(e, AnyPeer, 0, span)) {
		t.Error("an unmatched receive was not cancelled")
	}
	if !cancelled(isend(e, 1, 1, span, Synchronous)) {
		t.Error("an unmatched send was not cancelled while its receiver was away")
	}
	matched := irecv(engines[1], 0, match.AnyTag, spanOf(t, make([]byte, 8)))
	if cancelled(isend(e, 1, 2, span, Synchronous)) {
		t.Error("a send was cancelled though its receive was posted")
	}
	if await(t, engines[1], matched); matched.Result().Tag != 2 {
		t.Errorf("the receive got tag %d", matched.Result().Tag)
	}
}

func TestDroppedDatatypeLivesJustAsLongAsItsRequests(t *testing.T) {
	e := newEngines(t, 1, usual)[0]
	newType := func() *datatype.Type {
		vector, _ := datatype.Vector(4, 1, 2, datatype.Byte)
		return vector.Commit()
	}
	dropMany := func() {
		for range 1000 {
			e.Outlive(newType())
		}
		runtime.GC()
	}
	got, inUse := make([]byte, 7), newType()
	r := irecv(e, 0, 0, &Span{View: inUse.View(spanOf(t, got).View.Base, 1), Size: 4})
	irecv(e, 0, 1, &Span{})
	alive := weak.Make(inUse)
	e.Outlive(inUse)
	if dropMany(); alive.Value() == nil || len(e.dropped) > 10 {
		t.Fatalf("the datatype is %v, and %d are kept", alive.Value(), len(e.dropped))
	}
	isend(e, 0, 0, spanOf(t, []byte{1, 2, 3, 4}), 0)
	if settle(e); r.Pending() || !bytes.Equal(got, []byte{1, 0, 2, 0, 3, 0, 4}) {
		t.Errorf("got %v", got)
	}
	if dropMany(); alive.Value() != nil {
		t.Error("the datatype outlives its request")
	}
}

func TestStaleRequestIsNotFound(t *testing.T) {
	e := newEngines(t, 1, usual)[0]
	first := e.Send(&Transfer{Peer: NoPeer}, 0)
	stale := first.ID()
	e.Retire(first)
	for range 2000 {
		r := e.Send(&Transfer{Peer: NoPeer}, 0)
		id := r.ID()
		if id < MaxRequests || id >= 1<<31 || e.Lookup(id) != r || e.Lookup(stale) != nil {
			t.Fatalf("request %#x follows %#x", id, stale)
		}
		e.Retire(r)
		stale = id
	}
}

// The counter is unguarded but for the lock, and callers come in bursts, so that
// the favour is won, borrowed and withdrawn many times.
func TestLockExcludes(t *testing.T) {
	var l lock
	l.init(Goroutines)
	const callers, bursts, burst = 3, 20, 5000
	var inside, total, favoured int
	enter := func() {
		if inside++; inside != 1 {
			t.Error("two callers hold the lock")
		}
		sys.Relax()
		total++
		inside--
	}
	var all sync.WaitGroup
	for range callers {
		all.Go(func() {
			for range bursts {
				for range burst {
					l.lock()
					enter()
					if l.held != sys.PtrTo(&l.mutex) {
						favoured++
						l.promote = min(l.promote, firstPromotion)
					}
					l.unlock()
				}
				time.Sleep(100 * time.Microsecond)
			}
		})
	}
	all.Go(func() {
		for range burst {
			seat := l.seize()
			enter()
			l.handBack(seat)
		}
	})
	all.Wait()
	if total != callers*bursts*burst+burst || favoured == 0 && sys.CanFenceOthers() {
		t.Errorf("%d entries, of which %d were favoured", total, favoured)
	}
}

func TestSweepsLeaveALaterCollectiveInItsRingForAWhile(t *testing.T) {
	engines := newEngines(t, 2, usual)
	sender, receiver := engines[0], engines[1]
	if !sender.SendNow(&Transfer{Span: *spanOf(t, pattern(3000)), Key: match.Key{Context: match.ByProcess}, Peer: 1}, 0) {
		t.Fatal("the message did not go")
	}
	if receiver.sweep(time.Hour) || receiver.stored != 0 {
		t.Fatal("it was stored at once")
	}
	time.Sleep(time.Millisecond)
	if !receiver.sweep(time.Millisecond) || receiver.stored == 0 {
		t.Fatal("it was not stored when its time was up")
	}
}
