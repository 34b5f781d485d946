package coll

import (
	"flag"
	"fmt"
	"math/bits"
	"testing"

	"github.com/weft/weft/internal/msg/group"
)

var largestTeam = flag.Int("ranks", 4096, "the largest simulated team")

// cost is what a collective takes, if each send and each receive takes one step.
type cost struct {
	steps     int // until the last rank is done
	farPeers  int // the most that one rank has on other hosts
	crossings int // messages between hosts
}

// simulateCost runs the plans that all ranks would choose for a call, on a clock.
func simulateCost(t *testing.T, c Call, where placement) (total cost) {
	type move struct {
		peer int32
		send bool
	}
	team := NewTeam(group.Range(where.size), nil, 0, where, false)
	chosen, _ := team.choose(&c)
	moves, clocks := make([][]move, where.size), make([]int, where.size)
	for rank := range moves {
		far := map[int32]bool{}
		for _, s := range build(chosen, shape{rank: rank, size: where.size, spread: team.spread}).steps {
			if !s.action.isMessage() {
				continue
			}
			if moves[rank] = append(moves[rank], move{s.peer, s.action < receive}); where.Of(int(s.peer)) != where.Of(rank) {
				if far[s.peer] = true; s.action < receive {
					total.crossings++
				}
			}
		}
		total.farPeers = max(total.farPeers, len(far))
	}
	wires := map[channel][]int{}
	for left, progress := where.size, true; left > 0; {
		if !progress {
			t.Fatalf("algorithm %d deadlocks on %+v", chosen, where)
		}
		left, progress = 0, false
		for rank := range moves {
			for ; len(moves[rank]) > 0; moves[rank], progress = moves[rank][1:], true {
				m := moves[rank][0]
				if out, in := (channel{rank, int(m.peer)}), (channel{int(m.peer), rank}); m.send {
					wires[out] = append(wires[out], clocks[rank]+1)
				} else if len(wires[in]) > 0 {
					clocks[rank], wires[in] = max(clocks[rank], wires[in][0]), wires[in][1:]
				} else {
					left++
					break
				}
				clocks[rank]++
			}
			total.steps = max(total.steps, clocks[rank])
		}
	}
	return total
}

// With -v it prints the table of docs/transports.md.
func TestStepsAndPeersGrowLogarithmically(t *testing.T) {
	const ranksOnHost = 64
	of := func(kind Kind, bytes int64) Call { return Call{Kind: kind, In: Blocks{Stride: bytes}, Width: 8} }
	varied := of(Allgather, 8)
	varied.Varied = true
	for _, c := range []struct {
		name string
		call Call
	}{
		{"barrier", of(Barrier, 0)}, {"bcast, 8 B", of(Bcast, 8)}, {"bcast, 1 MiB", of(Bcast, 1<<20)},
		{"reduce, 8 B", of(Reduce, 8)}, {"allreduce, 8 B", of(Allreduce, 8)}, {"allreduce, 1 MiB", of(Allreduce, 1<<20)},
		{"gather, 8 B", of(Gather, 8)}, {"scatter, 8 B", of(Scatter, 8)}, {"allgather", of(Allgather, 8)}, {"allgatherv", varied},
		{"alltoall, 8 B", of(Alltoall, 8)}, {"reduce-scatter, 8 B", of(ReduceScatter, 8)}, {"scan", of(Scan, 8)},
	} {
		row, first := "| "+c.name, cost{}
		for size := 256; size <= *largestTeam; size *= 16 {
			got := simulateCost(t, c.call, placement{ranksOnHost, size, size})
			if size == 256 {
				first = got
			}
			// A tree of radix 8 adds 7 messages up and 7 down for three doublings.
			doublings := bits.Len(uint(size/256)) - 1
			if got.steps > first.steps+7*doublings || got.farPeers > first.farPeers+4*doublings {
				t.Errorf("%s costs %+v on 256 ranks, and %+v on %d", c.name, first, got, size)
			}
			if hosts := size / ranksOnHost; (c.call.Kind <= Scatter || c.call.Kind == Reduce) && got.crossings > 2*hosts+netRadix*netRadix {
				t.Errorf("%s sends %d messages between %d hosts", c.name, got.crossings, hosts)
			}
			row += fmt.Sprintf(" | %d, %d", got.steps, got.farPeers)
		}
		t.Log(row + " |")
	}
}
