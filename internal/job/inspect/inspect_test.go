package inspect

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/job/pmi/wire"
)

const job = 77

var world = Comm{1, "MPI_COMM_WORLD"}

// receivers returns the looks of ranks that each wait for a message.
func receivers(size int, wait func(rank int) (call string, from, tag int)) (j *Judge, looks []Look) {
	for rank := range size {
		call, from, tag := wait(rank)
		looks = append(looks, Look{Who: Who{job, rank}, Size: size, Still: true, Callers: 1, Mark: rank, Patience: int(time.Minute),
			Waits: []Wait{{Call: call, Ops: []Op{{Peer: Who{job, from}, Tag: tag, Comm: world}}}}})
	}
	return &Judge{Jobs: map[int]int{job: 1}}, looks
}

func ring(size int) (*Judge, []Look) {
	return receivers(size, func(rank int) (string, int, int) { return "MPI_Recv at a.c:1", (rank + 1) % size, rank })
}

func TestOnlyTwoEqualRoundsProve(t *testing.T) {
	changes := map[string]func([]Look) []Look{
		"nothing":      func(l []Look) []Look { slices.Reverse(l); return l },
		"a packet":     func(l []Look) []Look { l[1].Mark++; return l },
		"a thread":     func(l []Look) []Look { l[1].Threads++; return l },
		"a doubt":      func(l []Look) []Look { l[1].Doubt = "has a timer"; return l },
		"a busy rank":  func(l []Look) []Look { l[1].Still = false; return l },
		"another job":  func(l []Look) []Look { l[1].Ties = []int{5}; return l },
		"a rank's end": func(l []Look) []Look { return l[1:] },
		"no answer":    func([]Look) []Look { return nil },
	}
	for name, change := range changes {
		for changed := range 2 {
			j, _ := ring(3)
			var verdicts []Verdict
			for round := range 2 {
				_, looks := ring(3)
				if round == changed {
					looks = change(looks)
				}
				verdicts = append(verdicts, j.Weigh(looks, Details, time.Time{}, time.Time{}))
			}
			if verdicts[0] != Running || (verdicts[1] == Deadlocked) != (name == "nothing") {
				t.Errorf("%s in round %d gives %v", name, changed, verdicts)
			}
		}
	}
}

func TestAJobInDoubtIsReportedOnce(t *testing.T) {
	j, looks := ring(2)
	looks[0].Doubt = "has a timer"
	var reports []int
	for second := range 300 {
		now := time.Unix(int64(second), 0)
		if second == 30 || second == 200 {
			looks[1].Mark++
		}
		if j.Weigh(looks, j.Depth(now), now, now) != Running {
			reports = append(reports, second)
		}
	}
	if !slices.Equal(reports, []int{90}) {
		t.Errorf("reports came at %v s", reports)
	}
}

func TestARingFoldsToAFormula(t *testing.T) {
	j, looks := ring(256)
	want := []string{
		"deadlock: no rank can ever go on",
		"each rank r of 0-255 waits in MPI_Recv at a.c:1",
		"  for a message from rank r+1 with tag r on MPI_COMM_WORLD",
		"cycle of 256 ranks: 0 -> 1 -> 2 -> 3 -> ... -> 255 -> 0",
	}
	if got := j.Report(Deadlocked, looks); !slices.Equal(got, want) {
		t.Error(strings.Join(got, "\n"))
	}
}

func TestAnyHangFitsAScreenAndShowsTheOddRank(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		size := 256 << (seed % 4)
		odd, sites := random.IntN(size), 1+random.IntN(30)
		j, looks := receivers(size, func(rank int) (string, int, int) {
			if rank == odd {
				return "MPI_Probe at odd.c:1", 0, 0
			}
			return fmt.Sprint("MPI_Recv at a.c:", random.IntN(sites)), random.IntN(size), random.IntN(3)
		})
		report := j.Report(Deadlocked, looks)
		longest := len(slices.MaxFunc(report, func(a, b string) int { return len(a) - len(b) }))
		if len(report) > 24 || longest > 120 || !slices.Contains(report, fmt.Sprintf("rank %d waits in MPI_Probe at odd.c:1", odd)) {
			t.Fatalf("seed %d:\n%s", seed, strings.Join(report, "\n"))
		}
	}
}

func TestRanges(t *testing.T) {
	for want, numbers := range map[string][]int{
		"4": {4}, "0,2": {0, 2}, "0-1,3-5": {0, 1, 3, 4, 5}, "1,4-5": {1, 4, 5}, "0-6/2,7": {0, 2, 4, 6, 7},
		"1,4,9,16,25,36,49,64 and 2 more": {1, 4, 9, 16, 25, 36, 49, 64, 81, 100},
	} {
		if got := Ranges(numbers); got != want {
			t.Errorf("%v gives %s", numbers, got)
		}
	}
}

func TestStacksMergeFromTheOutside(t *testing.T) {
	var tree Tree
	for rank, stack := range []string{"Recv halo main", "relax main", "Recv halo main", "halo main"} {
		tree.Add(Who{job, rank}, strings.Fields(stack))
	}
	j, _ := ring(1)
	want := "ranks 0-3:\n  main\n  ranks 0,2-3:\n    halo\n    ranks 0,2:\n      Recv\n  rank 1:\n    relax"
	if got := strings.Join(tree.Lines(j.Name), "\n"); got != want {
		t.Error(got)
	}
}

func FuzzReadLook(f *testing.F) {
	op := Op{Send, Who{1, 2}, 3, 4, world, "what", nil}
	near := op
	near.Near = []Op{op}
	whole := Look{Who{1, 2}, 3, true, 4, 5, 6, "doubt", []int{7}, 8, []Wait{{"call", []Op{near}, 9, true}},
		[]Op{op}, []Op{op, op}, []Op{op}, 10, []Progress{{11, 12, 13}}, true, "goroutines"}
	if got, round, err := ReadLook(whole.Message(14)); err != nil || round != 14 || !reflect.DeepEqual(got, whole) {
		f.Fatalf("got %+v, %d, %v", got, round, err)
	}
	f.Add(whole.Message(1).Encode())
	f.Fuzz(func(t *testing.T, packet []byte) {
		m, _ := wire.Decode(packet)
		l, _, err := ReadLook(m)
		if err != nil {
			return
		}
		if again, _, err := ReadLook(l.Message(0)); err != nil || !reflect.DeepEqual(again, l) {
			t.Errorf("%+v became %+v, %v", l, again, err)
		}
		new(Judge).Report(Deadlocked, []Look{l})
		new(Judge).Operations([]Look{l})
	})
}
