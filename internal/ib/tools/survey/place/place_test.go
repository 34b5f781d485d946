package place_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/tools/survey/place"
	. "github.com/weft/weft/internal/ib/tools/survey/surveytest"
)

// halo is a square grid on hosts drawn at random, with its ranks numbered at random too.
func halo(n *survey.Network, side int, seed uint64) *survey.Job {
	rng := rand.New(rand.NewPCG(seed, 0))
	job, rank := &survey.Job{Unit: survey.Bytes, Ranks: slices.Repeat([]int{1}, side*side)}, rng.Perm(side*side)
	for cell, host := range rng.Perm(len(n.Hosts()))[:side*side] {
		job.Hosts = append(job.Hosts, n.Hosts()[host])
		for _, next := range []int{(cell + side) % (side * side), cell - cell%side + (cell+1)%side} {
			a, b := int32(rank[cell]), int32(rank[next])
			job.Flows = append(job.Flows, survey.Flow{From: a, To: b, Amount: 1}, survey.Flow{From: b, To: a, Amount: 1})
		}
	}
	return job
}

func busiest(n *survey.Network, job *survey.Job) float64 {
	load := n.Carry(job)
	return load.Strain(load.Busiest())
}

func TestAHaloExchangeHalvesItsBusiestLink(t *testing.T) {
	for spec, side := range map[string]int{"fat-tree:64,radix=20,taper=4": 8, "fat-tree:144,radix=12,taper=3,levels=3": 12, "torus:4x4,hosts=4": 8} {
		n := Route(Fabric(spec))
		job := halo(n, side, 1)
		if before, after := busiest(n, job), busiest(n, place.Improve(n, job, nil, func(float64) {})); 2*after > before {
			t.Errorf("%s: from %v to %v", spec, before, after)
		}
	}
}

func TestSpareHostsGatherAScatteredJob(t *testing.T) {
	n := Route(Fabric("fat-tree:320,radix=20,taper=4"))
	if better := place.Improve(n, halo(n, 4, 1), n.Hosts(), func(float64) {}); len(better.Hosts) != 16 || busiest(n, better) != 0 {
		t.Errorf("16 hosts fit one leaf, yet a link carries %v", busiest(n, better))
	}
}

func TestAPlacementKeepsTheSlotsAndIsNoWorse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := Spoil(t, Route(Fabric(Spec(t))))
		job, slots := &survey.Job{Hosts: rapid.Permutation(n.Hosts()).Draw(t, "hosts")[:8]}, map[string]int{}
		for _, host := range job.Hosts {
			slots[host.Name] = rapid.IntRange(1, 2).Draw(t, "slots")
			job.Ranks = append(job.Ranks, slots[host.Name])
		}
		for range rapid.IntRange(0, 4).Draw(t, "flows") {
			from := rapid.Int32Range(0, 7).Draw(t, "from")
			job.Flows = append(job.Flows, survey.Flow{From: from, To: (from + rapid.Int32Range(1, 7).Draw(t, "step")) % 8, Amount: float64(rapid.IntRange(1, 99).Draw(t, "bytes"))})
		}
		better := place.Improve(n, job, nil, func(float64) {})
		for crew, host := range better.Hosts {
			if slots[host.Name] != job.Ranks[crew] {
				t.Fatalf("%s gets %d ranks", host.Name, job.Ranks[crew])
			}
			delete(slots, host.Name)
		}
		if was, is := n.Carry(job).Lost, n.Carry(better).Lost; is > was || is == was && busiest(n, better) > busiest(n, job) {
			t.Fatalf("from %v to %v, losing %v and %v", busiest(n, job), busiest(n, better), was, is)
		}
	})
}
