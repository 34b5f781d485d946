package shm

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/sys"
)

// star is rank 0 sending to each of the others.
type star struct {
	sender   *Endpoint
	out, in  []Link
	inFlight [][][]byte
}

func newStar(t *testing.T, ranks, receivers int) *star {
	segment, err := Map(-1, ranks)
	if err != nil {
		t.Fatal(err)
	}
	s := &star{segment.Open(0), make([]Link, receivers), make([]Link, receivers), make([][][]byte, receivers)}
	for i := range receivers {
		s.sender.Connect(&s.out[i], i+1)
		segment.Open(i+1).Connect(&s.in[i], 0)
	}
	return s
}

func (s *star) send(to int, payload []byte) bool {
	length := int64(len(payload))
	addr := s.sender.Reserve(&s.out[to], length)
	if addr != 0 {
		copy(sys.Slice[byte](addr, len(payload)), payload)
		s.sender.Commit(&s.out[to], 7, match.Key{Tag: int32(length)}, length)
		s.inFlight[to] = append(s.inFlight[to], payload)
	}
	return addr != 0
}

func (s *star) receive(t *testing.T, at int) {
	t.Helper()
	l := &s.in[at]
	p := l.Peek()
	if (p == nil) != (len(s.inFlight[at]) == 0) {
		t.Fatalf("Peek gave %v with %d packets in flight", p, len(s.inFlight[at]))
	}
	if p == nil {
		return
	}
	want := s.inFlight[at][0]
	if p.Kind() != 7 || int(p.Key.Tag) != len(want) || !bytes.Equal(sys.Slice[byte](l.Payload(p), int(p.Len())), want) {
		t.Fatalf("a packet of %d bytes is wrong", len(want))
	}
	l.Release(p)
	s.inFlight[at] = s.inFlight[at][1:]
}

func TestPacketsArriveIntactAndInOrder(t *testing.T) {
	noise := make([]byte, 2*MaxPayload)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, ranks := range []int{4, 300} {
		s, random := newStar(t, ranks, 3), rand.New(rand.NewPCG(1, uint64(ranks)))
		full := 0
		for step := range 60_000 {
			to := random.IntN(3)
			if random.IntN(100) < 40+20*(step>>11&1) {
				s.receive(t, to)
				continue
			}
			payload := noise[random.IntN(MaxPayload):][:random.IntN(1<<random.IntN(17)+1)]
			before := s.sender.Receipt()
			if !s.send(to, payload) {
				full++
			} else if next, length := (to+1)%3, int64(len(payload)); s.sender.Receipt() != before && step%2 == 0 &&
				s.sender.Repeat(&s.out[next], 7, match.Key{Tag: int32(length)}, length, s.sender.Receipt()) {
				s.inFlight[next] = append(s.inFlight[next], payload)
			}
		}
		if full == 0 {
			t.Error("the test never filled a ring or the pool")
		}
	}
}

func TestPayloadIsNeverTakenForAStamp(t *testing.T) {
	s := newStar(t, 300, 1)
	l := &s.out[0]
	for round := range 2000 {
		payload := make([]byte, round%9*sys.CacheLine)
		for line := range len(payload) / sys.CacheLine {
			nextLap := l.head + 1 + uint32(line) + l.mask + 1
			binary.NativeEndian.PutUint32(payload[line*sys.CacheLine:], nextLap+1)
		}
		s.send(0, payload)
		s.receive(t, 0)
		s.receive(t, 0)
	}
}

func TestLineNumbersWrap(t *testing.T) {
	s := newStar(t, 2, 1)
	const nearEnd = 1<<32 - 5000
	s.out[0].head, s.out[0].limit, s.in[0].next, *tail(s.out[0].out) = nearEnd, nearEnd, nearEnd, nearEnd
	for round := range 10_000 {
		if !s.send(0, make([]byte, []int{8, 100, 9000}[round%3])) {
			t.Fatalf("no room in an empty ring at line %d", s.out[0].head)
		}
		s.receive(t, 0)
		s.receive(t, 0)
	}
}

func TestRanksOfDifferentVersionsAreRefused(t *testing.T) {
	fd, err := unix.MemfdCreate("test", 0)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := unix.Write(fd, binary.NativeEndian.AppendUint32(nil, (version+1)<<16|2)); err != nil {
		t.Fatal(err)
	}
	if _, err := Map(fd, 2); err == nil || !strings.Contains(err.Error(), "another rank uses a different Weft") {
		t.Errorf("got %v", err)
	}
}
