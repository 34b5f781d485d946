package rma

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/jobtest"
	"github.com/weft/weft/internal/msg/reduce"
	"github.com/weft/weft/internal/sys"
)

const modelBytes = 1 << 19

// shape returns a datatype of n elements that do not overlap, in a random pattern that
// spans no more than four times their extent.
func shape(random *rand.Rand, basic *datatype.Type, n int64) (t *datatype.Type, count int64) {
	length := int64(1 + random.IntN(5))
	if n%length != 0 {
		length = 1
	}
	switch blocks := n / length; random.IntN(5) {
	case 0:
		return must(datatype.Vector(blocks, length, length+1, basic)).Commit(), 1
	case 1:
		return must(datatype.Vector(blocks, length, -2*length, basic)).Commit(), 1
	case 2:
		var lengths, starts []int64
		for left, at := n, int64(0); left > 0; {
			length := min(left, 1+random.Int64N(4))
			lengths, starts = append(lengths, length), append(starts, at)
			left, at = left-length, at+length+random.Int64N(3)
		}
		return must(datatype.Indexed(lengths, starts, basic)).Commit(), 1
	case 3:
		inner := must(datatype.Vector(length, 1, 2, basic))
		return must(datatype.Resized(inner, 0, 3*length*basic.Extent())).Commit(), blocks
	}
	return basic, n
}

var noise = func() []byte {
	bytes := make([]byte, 2*modelBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(bytes) // it cannot fail
	return bytes
}()

// side is typed memory with random contents.
type side struct {
	memory []byte
	comm.Buffer
}

func newSide(random *rand.Rand, basic *datatype.Type, n int64) side {
	t, count := shape(random, basic, n)
	start, length := t.Span(count)
	s := side{memory: make([]byte, length)}
	copy(s.memory, noise[random.IntN(modelBytes):])
	s.Buffer = bufferOf(s.memory, count, t)
	s.Addr -= uintptr(start)
	return s
}

func packed(b comm.Buffer) []byte {
	stream := make([]byte, b.Count*b.Type.Size())
	b.Type.View(b.Addr, b.Count).Pack(bufferOf(stream, 0, nil).Addr, 0, int64(len(stream)))
	runtime.KeepAlive(b)
	return stream
}

// step starts a random access to rank 1, does the same to a model of its part, and
// returns what checks the access's result.
func step(random *rand.Rand, w *Window, model []byte, base int64, kinds []Kind) (verify func()) {
	pick := random.IntN(4)
	basic := []*datatype.Type{datatype.Uint8, datatype.Int32, datatype.Int64, datatype.ShortInt}[pick]
	op := []*reduce.Op{reduce.Sum, reduce.Max, reduce.Replace, reduce.BXor}[random.IntN(4)]
	if basic == datatype.ShortInt && op != reduce.Replace {
		op = reduce.MinLoc
	}
	n := 1 + random.Int64N(1<<random.IntN(15))
	origin, result := newSide(random, basic, n), newSide(random, basic, n)
	t, count := shape(random, basic, n)
	start, length := t.Span(count)
	disp := random.Int64N(modelBytes-length+1)&^int64(7*random.IntN(2)) - start
	a := Access{Kind: kinds[random.IntN(len(kinds))], Origin: origin.Buffer, Result: result.Buffer, Op: op, Rank: 1, Disp: base + disp, Count: count, Type: t}

	target := bufferOf(model, count, t)
	target.Addr += uintptr(disp)
	old, stream := packed(target), packed(origin.Buffer)
	if at := bufferOf(stream, 0, nil).Addr; a.Kind != Get {
		if a.Kind != Put && op != reduce.Replace {
			op.Apply(basic, at, at, bufferOf(old, 0, nil).Addr, int64(len(old)))
		}
		t.View(target.Addr, count).Unpack(at, 0, int64(len(stream)))
		runtime.KeepAlive(stream)
	}
	if !w.Try(&a) {
		check(w.Do(&a))
	}
	return func() {
		if (a.Kind == Get || a.Kind == GetAccumulate) && !bytes.Equal(packed(result.Buffer), old) {
			panic(fmt.Sprintf("kind %d of %d %v with %s fetched the wrong bytes", a.Kind, n, basic, op.Name()))
		}
	}
}

// Every way to a target must leave the bytes that a plain model has, gaps included.
func TestAccessesAgreeWithAModel(t *testing.T) {
	for name, way := range map[string]struct {
		flavor   Flavor
		away     bool // the target makes no calls meanwhile
		tunables []string
		cpus     int
	}{
		"mapped":     {flavor: Allocated},
		"served":     {flavor: Created},
		"listening":  {flavor: Created, cpus: 2},
		"rendezvous": {flavor: Created, tunables: []string{"eager_limit", "0"}},
		"across":     {flavor: Created, away: true},
		"helper":     {flavor: Created, away: true, tunables: []string{"window_cross_memory", "false"}},
		"network":    {flavor: Allocated, away: true, tunables: []string{"btl", "self,tcp"}},
		"dynamic":    {flavor: Dynamic, away: true},
	} {
		t.Run(name, func(t *testing.T) {
			memory, model, finished := make([]byte, modelBytes), make([]byte, modelBytes), make(chan struct{})
			runJob(t, 2, jobtest.Settings{CPUs: way.cpus, Tunables: way.tunables}, func(world *comm.Comm) {
				spec, base := over(memory), int64(0)
				if spec.Flavor, spec.Zero = way.flavor, true; way.flavor == Dynamic {
					spec.Part, base = Part{Unit: 1}, int64(spec.Base)
				}
				w := must(New(world, spec))
				if way.flavor == Dynamic {
					check(w.Attach(bufferOf(memory, modelBytes, nil)))
				}
				check(world.Barrier())
				if world.Rank() == 0 {
					func() {
						defer close(finished)
						accessAtRandom(w, model, base)
					}()
				} else if way.away {
					<-finished
				}
				check(world.Barrier())
				part := memory
				if way.flavor == Allocated {
					part = sys.Slice[byte](w.Own().Base, modelBytes)
				}
				if world.Rank() == 1 && !bytes.Equal(part, model) {
					panic("the window differs from its model")
				}
				must(w.Free())
			})
		})
	}
}

func accessAtRandom(w *Window, model []byte, base int64) {
	random := rand.New(rand.NewPCG(4, 7))
	check(w.Lock(Exclusive, 1, 0))
	rounds := 60
	if sys.RaceDetector {
		rounds = 10
	}
	for range rounds {
		// Only updates keep their order without a flush, and gets need none.
		round := [][]Kind{{Put}, {Get}, {Accumulate, GetAccumulate}}[random.IntN(3)]
		var verifiers []func()
		for len(verifiers) == 0 || !slices.Contains(round, Put) && random.IntN(8) > 0 {
			verifiers = append(verifiers, step(random, w, model, base, round))
		}
		if !w.TryFlush(1, AtTarget) {
			check(w.Flush(1, AtTarget))
		}
		for _, verify := range verifiers {
			verify()
		}
	}
	check(w.Unlock(1))
}
