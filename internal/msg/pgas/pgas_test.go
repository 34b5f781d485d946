package pgas

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/jobtest"
)

func TestGapsAgreeWithAMapOfBytes(t *testing.T) {
	const size = 512
	random, free, used := rand.New(rand.NewPCG(1, 2)), gaps{{0, size}}, make([]bool, size)
	var blocks []gap
	mark := func(b gap, inUse bool) { copy(used[b.start:], slices.Repeat([]bool{inUse}, int(b.end-b.start))) }
	for range 5000 {
		if i := random.IntN(2*len(blocks) + 1); i < len(blocks) {
			free.give(blocks[i].start, blocks[i].end-blocks[i].start)
			mark(blocks[i], false)
			blocks = slices.Delete(blocks, i, i+1)
			continue
		}
		length, alignment, want := uintptr(1+random.IntN(60)), uintptr(1)<<random.IntN(6), uintptr(0)
		for want+length <= size && slices.Contains(used[want:want+length], true) {
			want += alignment
		}
		got, ok := free.fit(length, alignment)
		if ok != (want+length <= size) || ok && got != want {
			t.Fatalf("%d bytes aligned to %d go to %d (%t), want %d", length, alignment, got, ok, want)
		} else if ok {
			free.take(got, length)
			blocks = append(blocks, gap{got, got + length})
			mark(gap{got, got + length}, true)
		}
	}
}

func FuzzParseSize(f *testing.F) {
	known := map[string]int64{"20m": 20971520, "3.1M": 3250586, "20kk": 20480, ".5m": 1 << 19, " 2 GiB\r": 2 << 30, "1e6": 1000000, "0": 0, "1T": 1 << 40}
	for text := range known {
		f.Add(text)
	}
	for _, text := range []string{"m", "-1", "2t", "nan", "12x"} {
		known[text] = -1
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		size, ok := parseSize(text)
		if want, listed := known[text]; ok && (size < 0 || size > largestHeap) || listed && (ok != (want >= 0) || ok && size != want) {
			t.Errorf("%q gives %d, %t", text, size, ok)
		}
	})
}

// Two PEs add to a word with instructions, while those of another host add through the port.
func TestAtomicsFromNearAndFar(t *testing.T) {
	runOnHosts(t, []int{0, 0, 1, 1}, func(rank *comm.Process) error { return addAndCount(t, rank) })
}

func runOnHosts(t *testing.T, hostOfRank []int, body func(*comm.Process) error) {
	s := jobtest.Settings{CPUs: 2, HostOf: func(rank int) int { return hostOfRank[rank] }}
	jobtest.Run(t, jobtest.New(t, comm.NewJobOn, len(hostOfRank), s), body)
}

func addAndCount(t *testing.T, rank *comm.Process) error {
	p, err := Open(rank.World, Image{}, nil)
	if err != nil {
		return err
	}
	words, err := p.Allocate(24, 8, true)
	if err != nil {
		return err
	}
	do := func(verb Verb, word uintptr, value uint64) (old uint64) {
		if err == nil {
			old, err = p.Fetch(&Atomic{Verb: verb, Addr: words + 8*word, Width: 8, Value: value})
		}
		return old
	}
	const counter, claimed, finished = 0, 1, 2
	near, added := p.Direct(words, 8, 0) != 0, uint64(0)
	for ; err == nil && (near && do(Load, finished, 0) < 2 || !near && added < 300); added++ {
		if do(Add, counter, 1); added%256 == 0 {
			runtime.Gosched()
		}
	}
	do(Add, claimed, added)
	do(Add, finished, 1)
	err = errors.Join(err, p.World.Barrier())
	if got, want := do(Load, counter, 0), do(Load, claimed, 0); got != want || got < 600 || p.Shared.Size() != 2 {
		t.Errorf("the counter is %d after %d additions, with %d PEs on the host", got, want, p.Shared.Size())
	}
	return errors.Join(err, p.World.Barrier())
}
