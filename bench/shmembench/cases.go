package main

import (
	"unsafe"

	"github.com/weft/weft/shmem"
)

// PE 0 alone, on the memory of PE 1.

func (b *bench) putOne(to *shmem.Array[int], i int) {
	to.Set(1, 0, i)
	b.pe.Quiet()
	check(i%1024 != 0 || to.Get(1, 0) == i)
}

func (b *bench) put(i int)         { b.putOne(b.heap, i) }
func (b *bench) putStatic(i int)   { b.putOne(b.global, i) }
func (b *bench) get(int)           { check(b.heap.Get(1, 0) == 0) }
func (b *bench) fetchAdd(i int)    { check(shmem.FetchAdd(b.heap, 1, 0, 1) == i) }
func (b *bench) compareSwap(i int) { check(shmem.CompareAndSwap(b.heap, 1, 0, i, i+1) == i) }
func (b *bench) test(i int)        { check(!shmem.Test(b.flag, 0, shmem.Greater, uint64(i))) }

func (b *bench) putBlock(i int) {
	b.local[b.n-1] = i
	b.heap.Put(1, 0, b.local[:b.n])
	b.pe.Quiet()
	check(b.heap.Get(1, b.n-1) == i)
}

func (b *bench) getBlock(i int) {
	b.local[b.n-1] = i + 1
	b.heap.Read(1, 0, b.local[:b.n])
	check(b.local[b.n-1] == 0)
}

func (b *bench) putStrided(i int) {
	b.local[b.n-1] = i
	b.heap.PutStrided(1, 0, 3, b.local[:b.n])
	b.pe.Quiet()
	check(b.heap.Get(1, 3*(b.n-1)) == i)
}

func (b *bench) getStrided(i int) {
	b.local[b.n-1] = i + 1
	b.heap.ReadStrided(1, 0, 3, b.local[:b.n])
	check(b.local[b.n-1] == 0)
}

// All PEs.

func (b *bench) lock(i int) {
	b.mutex.Lock()
	count := b.heap.Get(0, 0)
	b.heap.Set(0, 0, count+1)
	b.mutex.Unlock()
	check(count >= i)
}

// ring sends a token once round the PEs.
func (b *bench) ring(token int, pass func(to int)) {
	if b.me == 0 {
		pass(1)
	}
	shmem.Wait(b.flag, 0, shmem.Equal, uint64(token))
	if b.me != 0 {
		pass((b.me + 1) % b.pes)
	}
}

func (b *bench) waitRing(i int) {
	b.ring(i+1, func(to int) { shmem.Store(b.flag, to, 0, uint64(i+1)) })
}

func (b *bench) signalRing(i int) {
	b.ring(i+1, func(to int) {
		b.local[b.n-1] = i + 1
		b.heap.PutSignal(to, 0, b.local[:b.n], shmem.Signal{Array: b.flag, Value: uint64(i + 1)})
	})
	check(b.heap.Local()[b.n-1] >= i+1)
}

func (b *bench) barrier(int) { b.pe.Barrier() }

func (b *bench) allocate(i int) {
	block := must(shmem.Make[int](b.pe, b.n))
	block.Local()[b.n-1] = i
	block.Free()
}

// fill writes by doubling copies, since Go's compiler makes no vector loops as C's does.
func fill(values []int, v int) {
	values[0] = v
	for done := 1; done < len(values); {
		done += copy(values[done:], values[:done])
	}
}

// expect checks a PE's block of a collective's result, likewise with a comparison of memory.
func (b *bench) expect(i, pe, v int) {
	values := b.dest[i%2].Local()[pe*b.n:][:b.n]
	check(values[0] == v && bytesOf(values[1:]) == bytesOf(values[:b.n-1]))
}

func bytesOf(values []int) string {
	return unsafe.String((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 8*len(values))
}

func (b *bench) reduce(i int) {
	fill(b.block[i%2].Local(), i+b.me)
	shmem.Reduce(b.pe.Team, b.dest[i%2], b.block[i%2], shmem.Sum)
	b.expect(i, 0, i*b.pes+b.pes*(b.pes-1)/2)
}

// broadcast has a barrier that keeps a root from running ahead.
func (b *bench) broadcast(i int) {
	root := i % b.pes
	if b.me == root {
		fill(b.block[i%2].Local(), i)
	}
	if shmem.Broadcast(b.pe.Team, b.dest[i%2], b.block[i%2], root); b.me != root {
		b.expect(i, 0, i)
	}
	b.pe.Barrier()
}

func (b *bench) collect(i int) {
	fill(b.block[i%2].Local(), i+b.me)
	shmem.Collect(b.pe.Team, b.dest[i%2], b.block[i%2])
	for pe := range b.pes {
		b.expect(i, pe, i+pe)
	}
}

func (b *bench) allToAll(i int) {
	for pe := range b.pes {
		fill(b.source[i%2].Local()[pe*b.n:][:b.n], i+b.me*b.pes+pe)
	}
	shmem.AllToAll(b.pe.Team, b.dest[i%2], b.source[i%2])
	for pe := range b.pes {
		b.expect(i, pe, i+pe*b.pes+b.me)
	}
}
