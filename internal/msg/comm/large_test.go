package comm

import (
	"fmt"
	"testing"
	"unsafe"

	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/sys"
	"github.com/weft/weft/internal/sys/systest"
)

func TestCountsPast32Bits(t *testing.T) {
	if sys.RaceDetector {
		t.Skip("the detector takes minutes over so many bytes")
	}
	const count = 1<<32 + 9
	memories := [][]byte{systest.Hollow(t, count+1), systest.Hollow(t, count+1)}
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
