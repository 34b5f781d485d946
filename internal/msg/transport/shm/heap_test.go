package shm

import (
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/sys"
)

func TestPeersReachBlocksThatNeverOverlap(t *testing.T) {
	segment, err := Map(-1, 2)
	if err != nil {
		t.Fatal(err)
	}
	owner, peer, link := segment.Open(0), segment.Open(1), new(Link)
	peer.Connect(link, 0)
	type block struct {
		addr uintptr
		size int64
		mark byte
	}
	var blocks []block
	random := rand.New(rand.NewPCG(1, 2))
	for step := range 2000 {
		if i := random.IntN(40); i < len(blocks) {
			b := blocks[i]
			seen := sys.Slice[byte](peer.Reach(link, owner.Locate(b.addr, b.size), b.size), int(b.size))
			if seen[0] != b.mark || seen[b.size/2] != b.mark || seen[b.size-1] != b.mark {
				t.Fatalf("step %d: the peer does not see what the owner wrote in %+v", step, b)
			}
			if !owner.Deallocate(b.addr) || owner.Deallocate(b.addr) {
				t.Fatalf("step %d: a block must be freed exactly once", step)
			}
			blocks = append(blocks[:i], blocks[i+1:]...)
			continue
		}
		b, alignment := block{size: 1 + random.Int64N(1<<random.IntN(23)), mark: byte(step)}, int64(1)<<random.IntN(22)
		if b.addr, err = owner.Allocate(b.size, alignment); err != nil || int64(b.addr)%alignment != 0 {
			t.Fatalf("%d bytes aligned to %d: %#x, %v", b.size, alignment, b.addr, err)
		}
		for _, other := range blocks {
			if b.addr < other.addr+uintptr(other.size) && other.addr < b.addr+uintptr(b.size) {
				t.Fatalf("%+v overlaps %+v", b, other)
			}
		}
		data := sys.Slice[byte](b.addr, int(b.size))
		data[0], data[b.size/2], data[b.size-1] = b.mark, b.mark, b.mark
		blocks = append(blocks, b)
	}
	if owner.Locate(segment.base(), 8) != 0 || peer.Reach(link, 1<<placeShift, smallestArena+1) != 0 || peer.Reach(link, arenaCount<<placeShift, 1) != 0 {
		t.Error("memory outside the heap has a place")
	}
}

func TestHeapRefusesMoreThanThereIsAndGivesPagesBack(t *testing.T) {
	segment, err := Map(-1, 1)
	if err != nil {
		t.Fatal(err)
	}
	e := segment.Open(0)
	if _, err := e.Allocate(min(2*sys.FreeMemory(), 2<<40), 1); err == nil || !strings.Contains(err.Error(), "MiB are free") {
		t.Errorf("twice the free memory gave %v", err)
	}
	addr, err := e.Allocate(3*keptFree, 1)
	if err != nil {
		t.Fatal(err)
	}
	taken := func() int64 {
		var stat unix.Stat_t
		if err := unix.Fstat(int(segment.descriptor-1), &stat); err != nil {
			t.Fatal(err)
		}
		return stat.Blocks * 512
	}
	reserved := taken()
	if e.Deallocate(addr); reserved < 3*keptFree || taken() > keptFree {
		t.Errorf("the file took %d bytes with the block, and takes %d without", reserved, taken())
	}
}
