package comm

import (
	"fmt"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/sys"
)

// hollow returns gigabytes of addresses that take little memory: all but the last
// stretch are views of the same pages.
func hollow(t *testing.T, size int) []byte {
	const stretch = 8 << 20
	fd, err := unix.MemfdCreate("hollow", 0)
	if err == nil {
		err = unix.Ftruncate(fd, stretch)
	}
	var memory []byte
	if err == nil {
		memory, err = unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	}
	for at := 0; err == nil && at+stretch < size; at += stretch {
		_, err = unix.MmapPtr(fd, 0, unsafe.Pointer(&memory[at]), stretch, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_FIXED)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = unix.Munmap(memory), unix.Close(fd) })
	return memory
}

func TestCountsPast32Bits(t *testing.T) {
	if sys.RaceDetector {
		t.Skip("the detector takes minutes over so many bytes")
	}
	const count = 1<<32 + 9
	memories := [][]byte{hollow(t, count+1), hollow(t, count+1)}
	runJob(t, 2, plain, func(world *Comm) error {
		memory := memories[world.Rank()]
		all := Buffer{Addr: uintptr(unsafe.Pointer(&memory[0])), Count: count, Type: datatype.Byte}
		if world.Rank() == 0 {
			copy(memory[count-3:], "end!")
			if err := world.Send(all, 1, 0, Standard); err != nil {
				return err
			}
			copy(memory[count-3:], "END")
		} else if status, err := world.Recv(all, 0, 0); err != nil || status.Bytes != count || string(memory[count-3:]) != "end\x00" {
			return fmt.Errorf("got %+v ending in %q: %w", status, memory[count-3:], err)
		}
		if err := world.Run(&Collective{Kind: Bcast, Recv: all}); err != nil || string(memory[count-3:count]) != "END" {
			return fmt.Errorf("the broadcast ends in %q: %w", memory[count-3:], err)
		}
		return nil
	})
}
