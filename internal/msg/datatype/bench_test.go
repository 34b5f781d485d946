package datatype

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
)

func particle() *Type {
	return must(Struct(list{1, 3, 1}, list{0, 8, 32}, []*Type{Int, Float64, Char}))
}

func scattered(blocks int, length func(generator) int64, old *Type) *Type {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	var lengths, displacements list
	for at := int64(0); len(lengths) < blocks; at += lengths[len(lengths)-1] + g.between(1, 3) {
		lengths, displacements = append(lengths, length(g)), append(displacements, at)
	}
	return must(Indexed(lengths, displacements, old))
}

// BenchmarkShapes moves each shape in the engine's pieces of 16 KiB.
func BenchmarkShapes(b *testing.B) {
	column := must(Resized(must(Vector(128, 1, 128, Float64)), 0, 8))
	for _, c := range []struct {
		name  string
		t     *Type
		count int64
	}{
		{"vector", must(Vector(8192, 1, 4, Float64)), 1},
		{"halo", must(Subarray(list{64, 64, 66}, list{64, 64, 1}, list{0, 0, 0}, OrderC, Float64)), 1},
		{"inner-halo", must(Subarray(list{66, 66, 66}, list{64, 64, 1}, list{1, 1, 1}, OrderC, Float64)), 1},
		{"struct", particle(), 4096},
		{"one-struct", particle(), 1},
		{"wide-struct", must(Struct(list{1, 9, 1, 3}, list{0, 8, 96, 104}, []*Type{Int, Float64, Char, Float32})), 1024},
		{"bytes", must(Vector(65536, 1, 3, Byte)), 1},
		{"triples", must(Vector(4096, 3, 9, Float64)), 1},
		{"rows", must(Vector(128, 64, 66, Float64)), 1},
		{"transpose", column, 128},
		{"indexed", scattered(8192, func(generator) int64 { return 1 }, Float64), 1},
		{"ragged", scattered(4096, func(g generator) int64 { return g.between(1, 6) }, Float64), 1},
		{"loops", must(HVector(100, 1, 1104, must(HVector(5, 1, 200, must(Vector(5, 3, 4, Float64)))))), 1},
		{"nested", scattered(256, func(g generator) int64 { return g.between(1, 30) }, particle()), 1},
	} {
		_, length := c.t.Span(c.count)
		size := c.count * c.t.Size()
		memory, piece := make([]byte, length), make([]byte, 16<<10)
		for i := range memory {
			memory[i] = 1
		}
		view := c.t.View(address(memory), c.count)
		for way, move := range []func(uintptr, int64, int64){view.Pack, view.Unpack} {
			b.Run(c.name+[]string{"/pack", "/unpack"}[way], func(b *testing.B) {
				b.SetBytes(size)
				for b.Loop() {
					for done := int64(0); done < size; done += 16 << 10 {
						move(address(piece), done, min(size-done, 16<<10))
					}
				}
			})
		}
		other := slices.Clone(memory)
		b.Run(c.name+"/copy", func(b *testing.B) {
			b.SetBytes(size)
			for b.Loop() {
				Copy(c.t.View(address(other), c.count), 0, view, 0, size)
			}
		})
		runtime.KeepAlive(other)
		runtime.KeepAlive(memory)
		runtime.KeepAlive(c.t)
	}
}
