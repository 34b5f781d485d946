package stream

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/transport"
	"github.com/weft/weft/internal/sys"
)

func pair(t *testing.T, room int) (a, b *Conn) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_NONBLOCK, 0)
	if err == nil {
		err = unix.SetsockoptInt(fds[0], unix.SOL_SOCKET, unix.SO_SNDBUF, room)
	}
	if err != nil {
		t.Fatal(err)
	}
	a, b, heap := new(Conn), new(Conn), new(sys.Heap)
	sys.HeapAddress(unsafe.Pointer(heap))
	a.Open(fds[0], heap)
	b.Open(fds[1], heap)
	t.Cleanup(func() { a.Close(); b.Close(); heap.Close() })
	return a, b
}

func start(data []byte) uintptr { return sys.HeapAddress(unsafe.Pointer(unsafe.SliceData(data))) }

// A small socket cuts frames anywhere. Their payloads must add up to what was sent.
func TestFramesSurviveAnyCuts(t *testing.T) {
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 1))
		out, in := pair(t, 1<<(11+seed))
		data := make([]byte, 2<<20)
		_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(data)
		got := make([]byte, len(data))
		var f transport.Frame
		for sent, have := 0, 0; have < len(data); {
			n := min(1+random.IntN(1<<random.IntN(19)), len(data)-sent)
			h := transport.Header{Length: uint32(n), Kind: 1}
			if n > MaxPayload || n > 0 && random.IntN(4) == 0 {
				if out.CanPut() {
					out.Put(&h, start(data[sent:]))
					sent += n
				}
			} else if payload := out.Reserve(int64(n)); payload != 0 && n > 0 {
				sent += copy(sys.Slice[byte](payload, n), data[sent:])
				out.Commit(&h)
			}
			if random.IntN(3) == 0 {
				continue
			}
			out.Flush()
			for in.Read(); in.Next(&f); {
				switch {
				case f.Flags&transport.Bulk != 0 && random.IntN(3) == 0:
					in.Land(start(got[have:]))
				case f.Flags&transport.Bulk != 0:
				case f.Payload == 0:
					have += int(f.Length)
				default:
					have += copy(got[have:], sys.Slice[byte](f.Payload, int(f.Length)))
				}
			}
		}
		if out.Flush(); !bytes.Equal(got, data) || in.in.addr != 0 {
			t.Errorf("seed %d: the data differs, or an idle connection holds a buffer", seed)
		}
	}
}

func FuzzNext(f *testing.F) {
	f.Add(append([]byte{3, 0, 0, 0, 1, byte(transport.Bulk)}, make([]byte, 64)...))
	f.Add(bytes.Repeat([]byte{0xff}, 30))
	f.Fuzz(func(t *testing.T, data []byte) {
		out, in := pair(t, 1<<17)
		n, _ := unix.Write(out.Descriptor(), data)
		var frame transport.Frame
		for more := true; more; {
			for more, _ = in.Read(); in.Next(&frame); {
				if frame.Flags&transport.Bulk == 0 {
					n -= int(frame.Length)
				}
			}
		}
		if n < 0 {
			t.Errorf("%d more bytes came out than went in", -n)
		}
	})
}
