package faults

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/job/profile"
	"github.com/weft/weft/internal/traffic"
	"github.com/weft/weft/test/built"
)

// profiled is what a run with --profile has left.
type profiled struct {
	profile.Profile
	dir   string
	marks *strings.Replacer
}

func (p *profiled) file(t *testing.T, name string) []byte {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(p.dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// runProfiled runs a file of testdata, for which {} stands among the arguments.
func runProfiled(t *testing.T, source, args string, wantStatus int) *profiled {
	t.Helper()
	p := &profiled{dir: filepath.Join(t.TempDir(), "new", "out")}
	_, _, p.marks = read(t, source)
	words := strings.Fields(args)
	words[slices.Index(words, "{}")] = compile(t, source)
	output, status := built.Outcome(t, weft(t, append([]string{"run", "--profile", p.dir}, words...)...))
	if status != wantStatus || !strings.Contains(output, "; see "+p.dir+"/summary.txt") {
		t.Fatalf("status %d:\n%s", status, output)
	}
	t.Log(string(p.file(t, "summary.txt")))
	if err := json.Unmarshal(p.file(t, "sites.json"), &p.Profile); err != nil {
		t.Fatal(err)
	}
	matrix, err := traffic.Read("traffic.txt", strings.NewReader(string(p.file(t, "traffic.txt"))))
	if err != nil {
		t.Fatal(err)
	}
	p.Traffic = *matrix
	return p
}

func (p *profiled) wantSite(t *testing.T, call, mark string, calls, sent, received uint64) {
	t.Helper()
	i := slices.IndexFunc(p.Sites, func(s profile.Site) bool { return s.Call == call && s.Where == p.marks.Replace(mark) })
	if i < 0 {
		t.Errorf("%s at %s is missing", call, mark)
	} else if got := p.Sites[i].Total(); got.Calls != calls || !near(got.Sent, sent) || !near(got.Received, received) || got.Time <= 0 {
		t.Errorf("%s has %+v, not %d calls that send %d and receive %d", call, got, calls, sent, received)
	}
}

// near allows for the few bytes with which windows and teams are made.
func near(got, want uint64) bool { return got >= want && got < want+5000 }

func (p *profiled) wantFlows(t *testing.T, want map[[2]int32]uint64) {
	t.Helper()
	for _, f := range p.Traffic.Flows {
		pair := [2]int32{f.From, f.To}
		if !near(f.Bytes, want[pair]) {
			t.Errorf("%+v should have %d bytes", f, want[pair])
		}
		delete(want, pair)
	}
	if len(want) > 0 {
		t.Errorf("missing flows: %v", want)
	}
}

func TestProfileCountsEveryKindOfTraffic(t *testing.T) {
	for _, way := range []string{"", "--mca fast_calls false", "--mca btl tcp,self"} {
		t.Run(way, func(t *testing.T) {
			p := runProfiled(t, "traffic.c", way+" -n 3 {}", 0)
			p.wantSite(t, "MPI_Send", "{send}", 5, 5000000, 0)
			p.wantSite(t, "MPI_Recv", "{recv}", 5, 0, 5000000)
			p.wantSite(t, "MPI_Put", "{put}", 1, 300000, 0)
			p.wantSite(t, "MPI_Get", "{get}", 1, 0, 700000)
			p.wantSite(t, "shmem_char_p", "{p}", 40000, 40000, 0)
			p.wantFlows(t, map[[2]int32]uint64{{0, 1}: 5000000, {1, 2}: 300000, {2, 0}: 700000, {2, 1}: 40000})

			var timeline struct {
				TraceEvents []struct {
					Ph, Name string
					Pid      int
				}
			}
			if err := json.Unmarshal(p.file(t, "timeline.json"), &timeline); err != nil {
				t.Fatal(err)
			}
			sends, ofThird := 0, 0
			for _, e := range timeline.TraceEvents {
				if e.Name == "MPI_Send" && e.Pid == 1 {
					sends++
				} else if e.Ph == "X" && e.Pid == 3 {
					ofThird++
				}
			}
			if sends != 5 || ofThird == 0 || ofThird > 32768 {
				t.Errorf("the timeline has %d of 5 sends, and %d calls of rank 2", sends, ofThird)
			}
		})
	}
}

func TestProfileOfGo(t *testing.T) {
	p := runProfiled(t, "gather.go", "-n 2 {}", 0)
	p.wantSite(t, "mpi.Gather", "{gather}", 2, 500000, 500000)
	p.wantSite(t, "shmem.Array.Put", "{put}", 1, 40000, 0)
	p.wantSite(t, "shmem.Array.Read", "{read}", 1, 0, 24000)
	p.wantFlows(t, map[[2]int32]uint64{{1, 0}: 524000, {0, 1}: 240000})
}

func TestProfileNamesAnInlinedCall(t *testing.T) {
	runProfiled(t, "go_window.go", "-n 2 {}", 0).wantSite(t, "mpi.Window.Put", "{put}", 2, 16, 0)
}

func TestProfileCountsAccessesOnEitherPath(t *testing.T) {
	for _, way := range []string{"", "--mca fast_calls false"} {
		t.Run(way, func(t *testing.T) {
			p := runProfiled(t, "accesses.c", way+" -n 2 {}", 0)
			const calls, word = 1000, 8000
			p.wantSite(t, "MPI_Put", "{put}", calls, word, 0)
			p.wantSite(t, "MPI_Get", "{get}", calls, 0, word)
			p.wantSite(t, "MPI_Accumulate", "{accumulate}", calls, 2*word, 0)
			p.wantSite(t, "MPI_Fetch_and_op", "{add}", calls, word, word)
			p.wantSite(t, "MPI_Fetch_and_op", "{load}", calls, 0, word)
			p.wantSite(t, "MPI_Compare_and_swap", "{swap}", calls, word, word)
			p.wantSite(t, "shmem_long_get", "{sget}", calls, 0, 2*word)
			p.wantSite(t, "shmem_long_iput", "{iput}", calls, 2*word, 0)
			p.wantSite(t, "shmem_long_iget", "{iget}", calls, 0, 2*word)
			p.wantSite(t, "shmem_long_atomic_inc", "{inc}", calls, word, 0)
			p.wantSite(t, "shmem_long_atomic_fetch_inc", "{finc}", calls, word, word)
			p.wantFlows(t, map[[2]int32]uint64{{0, 1}: 9 * word, {1, 0}: 9 * word})
		})
	}
}

func TestProfileReplacesOnlyAnEarlierProfile(t *testing.T) {
	dir := runProfiled(t, "gather.go", "-n 2 {}", 0).dir
	if err := os.CopyFS(dir+"-copy", os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(os.Rename(dir+"-copy", dir+"/job-2"), os.Mkdir(dir+"/job-3", 0o777), os.WriteFile(dir+"/job-3/sites.json", []byte("mine"), 0o666)); err != nil {
		t.Fatal(err)
	}
	if output, status := built.Outcome(t, weft(t, "run", "--profile", dir, "-n", "2", compile(t, "accesses.c"))); status != 0 {
		t.Fatal(output)
	}
	left, _ := fs.Glob(os.DirFS(dir), "*")
	summary, _ := os.ReadFile(dir + "/summary.txt")
	mine, _ := os.ReadFile(dir + "/job-3/sites.json")
	if strings.Join(left, " ") != "job-3 profile.html sites.json summary.txt timeline.json traffic.txt" || !strings.Contains(string(summary), "accesses.c") || string(mine) != "mine" {
		t.Errorf("the directory holds %q, with %q and this summary:\n%s", left, mine, summary)
	}
}

func TestProfileOfAJobThatDies(t *testing.T) {
	p := runProfiled(t, "traffic.c", "-n 3 {} die", 137)
	p.wantSite(t, "shmem_char_p", "{p}", 40000, 40000, 0)
	if !strings.Contains(p.Failure, "rank 2 (traffic) was killed by SIGKILL") || !p.Ranks[2].Measured || p.Ranks[2].Finalized {
		t.Errorf("the profile says %q of %+v", p.Failure, p.Ranks)
	}
}

func TestProfileOfAJobThatSurvivesSaysSo(t *testing.T) {
	p := runProfiled(t, "lost_early.c", "--survive -n 2 {}", 0)
	if !strings.Contains(string(p.file(t, "summary.txt")), "\nRanks that were lost on the way: 1.\n") {
		t.Error("the summary does not tell of the loss")
	}
}

func TestProfileDirectoryIsCheckedFirst(t *testing.T) {
	output, status := built.Outcome(t, weft(t, "run", "--profile", os.DevNull+"/out", "-n", "1", "echo", "started"))
	if status != 1 || !strings.HasPrefix(output, "weft: cannot write a profile: ") || strings.Contains(output, "started") {
		t.Errorf("status %d:\n%s", status, output)
	}
}
