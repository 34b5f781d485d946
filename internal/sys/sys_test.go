package sys

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"testing"
	"time"
	"unsafe"
)

func TestHeapBlocksAreAlignedAndApart(t *testing.T) {
	var heap Heap
	defer heap.Close()
	random := rand.New(rand.NewPCG(1, 1))
	var blocks [200][]byte
	for range 3000 {
		i := random.IntN(len(blocks))
		if b := blocks[i]; b != nil {
			if bytes.Count(b, []byte{byte(i)}) != len(b) {
				t.Fatalf("a block of %d bytes was overwritten", len(b))
			}
			heap.Free(uintptr(unsafe.Pointer(&b[0])), int64(len(b)))
		}
		size := 1 + random.IntN(1<<random.IntN(20))
		addr := heap.Alloc(int64(size))
		if addr == 0 || addr%CacheLine != 0 {
			t.Fatalf("%d bytes at %#x", size, addr)
		}
		blocks[i] = Slice[byte](addr, size)
		copy(blocks[i], bytes.Repeat([]byte{byte(i)}, size))
	}
}

func TestHeapServesHugeBlocksAndRefusesImpossibleOnes(t *testing.T) {
	var heap Heap
	const size = largestBlock + 1
	addr := heap.Alloc(size)
	*At[byte](addr + size - 1) = 1
	heap.Free(addr, size)
	if addr := heap.Alloc(1 << 60); addr != 0 {
		t.Errorf("an exabyte at %#x", addr)
	}
}

func TestHeapWastesLittleAndGivesMemoryBack(t *testing.T) {
	var heap Heap
	defer heap.Close()
	sizeOfClass := map[uint]uintptr{}
	for size := int64(1); size <= largestBlock; size += 1 + size/50 {
		class, block := classOf(size)
		if known, ok := sizeOfClass[class]; ok && known != block || int64(block) < size || int64(block) > size*5/4+CacheLine {
			t.Fatalf("%d bytes get a block of %d in class %d", size, block, class)
		}
		sizeOfClass[class] = block
	}
	for _, size := range []int64{300, 1240, 9000, 70_000} {
		blocks := make([]uintptr, 3*spareLimit/size)
		for i := range blocks {
			blocks[i] = heap.Alloc(size)
		}
		for _, block := range blocks {
			heap.Free(block, size)
		}
	}
	var kept uintptr
	for _, at := range append(heap.roomy[:], heap.full) {
		for ; at != 0; at = at.Get().next {
			kept += at.Get().size
		}
	}
	if kept != heap.spare || kept > spareLimit+2<<20 {
		t.Errorf("an empty heap keeps %d bytes, and counts %d", kept, heap.spare)
	}
}

func TestCopyStaysInBounds(t *testing.T) {
	src := make([]byte, 5000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(src)
	for n := range len(src) - 3 {
		dst := make([]byte, n+2)
		Copy(HeapAddress(unsafe.Pointer(&dst[1])), HeapAddress(unsafe.Pointer(&src[3])), int64(n))
		if dst[0] != 0 || dst[n+1] != 0 || !bytes.Equal(dst[1:n+1], src[3:n+3]) {
			t.Fatalf("a copy of %d bytes is wrong", n)
		}
	}
}

func TestNowKeepsTime(t *testing.T) {
	outer, start := time.Now(), Now()
	time.Sleep(5 * time.Millisecond)
	if passed := Now() - start; passed < 5*time.Millisecond || passed > time.Since(outer) {
		t.Errorf("a sleep of 5 ms took %v", passed)
	}
}

// Emulation on amd64 hides faults of ordering, so read the instructions.
func TestArm64OrdersSharedMemory(t *testing.T) {
	build := exec.Command("go", "build", "-gcflags=-S", ".")
	build.Env = append(os.Environ(), "GOARCH=arm64")
	listing, err := build.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, listing)
	}
	for function, instruction := range map[string]string{"LoadAcquire": "LDARW", "StoreRelease": "STLRW"} {
		body := regexp.MustCompile(`(?m)^\S+/sys\.` + function + ` STEXT.*\n(\t.*\n)+`).Find(listing)
		if !bytes.Contains(body, []byte(instruction)) {
			t.Errorf("%s has no %s:\n%s", function, instruction, body)
		}
	}
}
