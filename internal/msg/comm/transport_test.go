package comm

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/engine"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/match"
	"github.com/weft/weft/internal/sys"
)

// The tests named TestTransport are one suite, which every transport must pass.
var transports = flag.String("transports", "shm,tcp", "the transports to test; verbs needs a device")

func eachTransport(t *testing.T, size int, tunables []string, body func(world *Comm) error) {
	for name := range strings.SplitSeq(*transports, ",") {
		t.Run(name, func(t *testing.T) {
			runJob(t, size, settings{CPUs: 1, Tunables: append([]string{"transports", name}, tunables...)}, body)
		})
	}
}

func noise(seed, n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data)
	return data
}

// edges are sizes on both sides of every threshold of a protocol.
func edges() (sizes []int) {
	for _, edge := range []int{1, 40, 164, 1 << 10, 4 << 10, 8 << 10, 12 << 10, 16 << 10, 40 << 10, 64 << 10, 80 << 10, 256 << 10, 512 << 10, 4 << 20} {
		sizes = append(sizes, edge-1, edge, edge+1)
	}
	return sizes
}

func waitFor(p *Process, requests ...Request) error {
	for _, r := range requests {
		if _, err := p.Wait(&r); err != nil {
			return err
		}
	}
	return nil
}

// memoryKinds are the places that a buffer can be in, each of which has its own protocol.
var memoryKinds = []string{"private", "heap", "strided"}

// place returns a buffer of n bytes, and functions that fill it and read it.
func place(p *Process, kind string, n int) (b Buffer, set func([]byte), get func() []byte, err error) {
	stride, memory := 1, make([]byte, 2*n+1)
	b = GoBuffer(unsafe.Pointer(&memory[0]), int64(n), datatype.Byte)
	switch kind {
	case "heap":
		p.engine.Lock()
		defer p.engine.Unlock()
		if b.Addr, err = p.engine.Allocate(int64(n), 1); err == nil {
			memory = sys.Slice[byte](b.Addr, n)
		}
	case "strided":
		if b.Type, err = datatype.Resized(datatype.Byte, 0, 2); err == nil {
			stride, b.Type = 2, b.Type.Commit()
		}
	}
	set = func(data []byte) {
		for i, x := range data {
			memory[i*stride] = x
		}
	}
	get = func() []byte {
		data := make([]byte, n)
		for i := range data {
			data[i] = memory[i*stride]
		}
		return data
	}
	return b, set, get, err
}

func TestTransportCarriesEverySizeBetweenEveryKindOfMemory(t *testing.T) {
	eachTransport(t, 2, []string{"yield_when_idle", "false"}, func(world *Comm) error {
		p, other := world.process, 1-world.Rank()
		for i, size := range edges() {
			for j := range len(memoryKinds) * len(memoryKinds) {
				if size > 1<<20 && j%3 != i%3 {
					continue
				}
				from, to := memoryKinds[j/3], memoryKinds[j%3]
				out, set, _, errOut := place(p, from, size)
				in, _, get, errIn := place(p, to, size)
				if err := errors.Join(errOut, errIn); err != nil {
					return err
				}
				set(noise(i+world.Rank(), size))
				// One way blocks, so that its sender is there to help. The other is early or late.
				var status Status
				var err error
				if world.Rank() == 0 {
					if err = world.Send(out, other, j, Standard); err == nil {
						status, err = world.Recv(in, other, j)
					}
				} else {
					status, err = world.Sendrecv(&Exchange{Send: out, Recv: in, Dest: other, SendTag: j, Source: AnySource, RecvTag: j})
				}
				if err != nil || status.Bytes != int64(size) || !bytes.Equal(get(), noise(i+other, size)) {
					return fmt.Errorf("%d bytes from %s to %s memory came as %+v, or wrong: %w", size, from, to, status, err)
				}
			}
		}
		return nil
	})
}

func TestTransportKeepsOrderUnderRandomTraffic(t *testing.T) {
	const ranks, messages = 4, 150
	sizeOf := func(from, to, i int) int {
		r := rand.New(rand.NewPCG(uint64(from*ranks+to), uint64(i)))
		return r.IntN(1 << (1 + r.IntN(19)))
	}
	eachTransport(t, ranks, []string{"unexpected_limit", "1M"}, func(world *Comm) error {
		me, data := world.Rank(), noise(1, 1<<19+messages)
		var sends []Request
		for i := range messages {
			for to := range ranks {
				r, err := world.Isend(bufferOf(data[i:][:sizeOf(me, to, i)]), to, i, Mode(i%7/6))
				if sends = append(sends, r); err != nil {
					return err
				}
			}
		}
		next, in := make([]int, ranks), make([]byte, 1<<19)
		for range ranks * messages {
			s, err := world.Recv(bufferOf(in), AnySource, AnyTag)
			if err != nil {
				return err
			}
			i := next[s.Source]
			if next[s.Source]++; int(s.Tag) != i || !bytes.Equal(in[:s.Bytes], data[i:][:sizeOf(int(s.Source), me, i)]) {
				return fmt.Errorf("message %d came as %+v, or wrong", i, s)
			}
		}
		return waitFor(world.process, sends...)
	})
}

func TestTransportTruncatesWithoutWritingPastTheBuffer(t *testing.T) {
	eachTransport(t, 2, nil, func(world *Comm) error {
		for _, size := range []int{100, 60_000, 1 << 20} {
			data, in := noise(size, size), make([]byte, size)
			if world.Rank() == 0 {
				if err := world.Send(bufferOf(data), 1, 0, Standard); err != nil {
					return err
				}
				continue
			}
			room := size * 2 / 3
			if _, err := world.Recv(bufferOf(in[:room]), 0, 0); !errors.Is(err, errs.Truncate) {
				return fmt.Errorf("%d bytes into %d gave %w", size, room, err)
			}
			if !bytes.Equal(in, append(data[:room], make([]byte, size-room)...)) {
				return fmt.Errorf("%d bytes into %d left the wrong ones", size, room)
			}
		}
		return nil
	})
}

// compute stays out of the library until a flag is set.
func compute(done *atomic.Bool) error {
	for start := time.Now(); !done.Load(); time.Sleep(time.Millisecond) {
		if time.Since(start) > time.Minute {
			return errors.New("the peer made no progress while this rank computed")
		}
	}
	done.Store(false)
	return nil
}

func TestTransportMovesMessagesWhileEitherSideComputes(t *testing.T) {
	var done atomic.Bool
	eachTransport(t, 2, nil, func(world *Comm) error {
		// Small sends in a burst are held back, and large ones need answers.
		for _, size := range []int{8, 8, 1 << 20} {
			for idler := range 2 {
				var requests []Request
				in := make([]byte, 5*size)
				for part := range slices.Chunk(in, size) {
					var r Request
					var err error
					if world.Rank() == 0 {
						r, err = world.Isend(bufferOf(bytes.Repeat([]byte{7}, size)), 1, 0, Standard)
					} else {
						r, err = world.Irecv(bufferOf(part), 0, 0)
					}
					if requests = append(requests, r); err != nil {
						return err
					}
				}
				if world.Rank() == idler {
					if err := compute(&done); err != nil {
						return err
					}
				}
				if err := waitFor(world.process, requests...); err != nil {
					return err
				} else if world.Rank() != idler {
					done.Store(true)
				}
				if err := world.Barrier(); err != nil || world.Rank() == 1 && bytes.Count(in, []byte{7}) != len(in) {
					return errors.Join(err, errors.New("the data is wrong"))
				}
			}
		}
		return nil
	})
}

func TestTransportServesCallsInOrderWhileTheTargetComputes(t *testing.T) {
	const context, calls = 64, 300
	var done atomic.Bool
	data := noise(2, engine.MaxCall-1)
	sizeOf := func(tag int32) int64 { return int64(tag) * int64(tag) * 7 % engine.MaxCall }
	eachTransport(t, 2, []string{"eager_limit", "0"}, func(world *Comm) (err error) {
		e, served := world.engine, int32(0)
		e.Lock()
		e.Serve(context, func(key match.Key, payload []byte) {
			if world.Rank() == 1 {
				if key.Tag != served || payload[0] != byte(served) || !bytes.Equal(payload[1:], data[:sizeOf(served)]) || e.Call(0, key, nil, nil) != nil {
					t.Errorf("call %d came as %+v with %d bytes", served, key, len(payload))
				}
			}
			served++
		})
		if e.Unlock(); world.Barrier() != nil || world.Rank() == 1 {
			return compute(&done)
		}
		defer done.Store(true)
		e.Lock()
		defer e.Unlock()
		for tag := int32(0); tag < calls && err == nil; tag++ {
			span := engine.Span{View: datatype.Bytes(bufferOf(data).Addr), Size: sizeOf(tag)}
			err = e.Call(1, match.Key{Context: context, Tag: tag}, []byte{byte(tag)}, &span)
		}
		for w := new(engine.Waiter); served < calls && err == nil; {
			err = e.Idle(w)
		}
		return err
	})
}

func TestTransportBoundsAFloodOfEarlyMessages(t *testing.T) {
	const limit, size, messages = 1 << 20, 30_000, 1500
	eachTransport(t, 2, []string{"unexpected_limit", "1M"}, func(world *Comm) error {
		data, most := noise(3, size), int64(0)
		for i := range messages {
			if world.Rank() == 0 {
				if err := world.Send(bufferOf(data), 1, i, Standard); err != nil {
					return err
				}
				continue
			}
			for start := time.Now(); i == 0 && time.Since(start) < 300*time.Millisecond; {
				if _, _, _, err := world.Probe(t.Context(), 0, messages, 0); err != nil {
					return err
				}
			}
			world.engine.Lock()
			most = max(most, world.engine.Load().Stored)
			world.engine.Unlock()
			if _, err := world.Recv(bufferOf(data), 0, i); err != nil {
				return err
			}
		}
		// What the kernel's buffers held when the sender was told still comes.
		if most > limit+16<<20 {
			return fmt.Errorf("%d MiB were stored", most>>20)
		}
		return nil
	})
}

func TestTransportWithdrawsAnOffer(t *testing.T) {
	eachTransport(t, 2, nil, func(world *Comm) error {
		if err := world.Barrier(); err != nil || world.Rank() == 1 {
			return errors.Join(err, world.Barrier())
		}
		r, err := world.Isend(bufferOf(noise(0, 1<<20)), 1, 0, Standard)
		if err != nil {
			return err
		}
		if err := world.process.Cancel(r); err != nil {
			return err
		}
		if s, err := world.process.Wait(&r); err != nil || !s.Cancelled {
			return fmt.Errorf("the send ended as %+v: %w", s, err)
		}
		return world.Barrier()
	})
}

// A device that kept its registration would go on using the old pages.
func TestTransportSeesMemoryThatWasMappedAgain(t *testing.T) {
	const size = 1 << 20
	eachTransport(t, 2, nil, func(world *Comm) error {
		var at unsafe.Pointer
		for round, flags := 0, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS; round < 4; round, flags = round+1, flags|unix.MAP_FIXED {
			var err error
			if at, err = unix.MmapPtr(-1, 0, at, size, unix.PROT_READ|unix.PROT_WRITE, flags); err != nil {
				return err
			}
			memory := unsafe.Slice((*byte)(at), size)
			if world.Rank() == 0 {
				copy(memory, noise(round, size))
				err = world.Send(bufferOf(memory), 1, 0, Standard)
			} else {
				_, err = world.Recv(bufferOf(memory), 0, 0)
			}
			if err != nil || !bytes.Equal(memory, noise(round, size)) {
				return errors.Join(err, fmt.Errorf("round %d left the wrong bytes", round))
			}
		}
		return unix.MunmapPtr(at, size)
	})
}
