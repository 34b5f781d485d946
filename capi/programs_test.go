package capi

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/capi/trampoline"
	"github.com/weft/weft/test/built"
)

func TestMessages(t *testing.T)    { runCases(t, "messages.c", 1, 3) }
func TestCollectives(t *testing.T) { runCases(t, "collectives.c", 1, 2, 5) }
func TestDatatypes(t *testing.T)   { runCases(t, "datatypes.c", 1) }
func TestObjects(t *testing.T)     { runCases(t, "objects.c", 1, 3) }
func TestErrors(t *testing.T)      { runCases(t, "errors.c", 2) }
func TestCrashes(t *testing.T)     { runCases(t, "crashes.c", 3) }
func TestGuest(t *testing.T)       { runCases(t, "guest.c", 2) }
func TestStress(t *testing.T)      { runCases(t, "stress.c", 2) }
func TestTopologies(t *testing.T)  { runCases(t, "topologies.c", 1, 2, 6) }
func TestRequests(t *testing.T)    { runCases(t, "requests.c", 1, 3) }
func TestSessions(t *testing.T)    { runCases(t, "sessions.c", 1, 3) }

func TestRepeatedCalls(t *testing.T) { runCases(t, "repeated.c", 2, 5) }

func TestSessionsInGo(t *testing.T) { launch(t, nil, 3, "./testdata/sessions").passes(t, 3) }

func TestSessionsRequestsAndTopologiesOverTCP(t *testing.T) {
	for source, names := range map[string][]string{
		"sessions.c":   {"without_the_world", "around_the_world", "open_at_one_rank"},
		"requests.c":   {"partitions", "partitions_match_in_order", "completed_by_another_thread"},
		"topologies.c": {"distributed_graph", "large_halos"},
	} {
		for _, name := range names {
			launch(t, []string{"WEFT_TRANSPORTS=tcp"}, 3, compile(t, source, "-lm"), name).passes(t, 3)
		}
	}
}

func TestCountsPast31Bits(t *testing.T) {
	for _, name := range []string{"messages", "reductions"} {
		launch(t, nil, 2, compile(t, "large.c"), name).passes(t, 2)
	}
}

func TestFatalErrors(t *testing.T) {
	program := compile(t, "fatal.c")
	for name, want := range map[string]struct {
		status  int
		phrases []string
	}{
		"bad_rank":          {6, []string{"rank 2", "MPI_Send: destination 7", "(MPI_ERR_RANK)"}},
		"aborts":            {42, []string{"rank 2", "code 42"}},
		"exits":             {1, []string{"rank 2", "finaliz"}},
		"crashes":           {139, []string{"rank 2", "SIGSEGV"}},
		"wild_buffer":       {1, []string{"rank 2", "MPI_Pack_external: no memory at address 0x"}},
		"aborts_in_handler": {14, []string{"rank 2: MPI_Abort was called with code 14 in a signal handler"}},
		"calls_in_handler":  {16, []string{"rank 2: MPI_Comm_dup: called from a signal handler"}},
		"before_init":       {16, []string{"MPI_Barrier: MPI_Init has not been called"}},
		"after_finalize":    {16, []string{"rank 2", "MPI_Comm_rank: MPI_Finalize has been called"}},
		"bad_setting":       {16, []string{"MPI_Init: ", "WEFT_EAGER_LIMIT", "plenty"}},
	} {
		bothWays(t, name, func(t *testing.T, environment []string) {
			o := launch(t, environment, 3, program, name)
			o.fails(t, want.status, want.phrases...)
			if name == "bad_rank" && (!strings.Contains(o.stdout, "unfinished line") || strings.Count(o.stderr, "\n") != 1) {
				t.Errorf("want what the rank had printed, and one line of error; got %v", o)
			}
		})
	}
}

// A bad address faults as it would in C under the trampoline, and is caught by Go
// under cgo. That shows that each setting takes the way that it should.
func TestFastCallsChoosesTheWay(t *testing.T) {
	program := compile(t, "fatal.c")
	launch(t, []string{"WEFT_FAST_CALLS=false"}, 2, program, "wild_send").fails(t, 1, "rank 1", "MPI_Send: no memory at address")
	if trampoline.Built {
		launch(t, nil, 2, program, "wild_send").fails(t, 139, "rank 1", "SIGSEGV")
	}
}

func TestHeatAgreesWithGo(t *testing.T) {
	program := filepath.Join(t.TempDir(), "heat")
	if _, err := built.Tool(installed(t, "bin/mpicc"), "-O2", "-Wall", "-Wextra", "-Werror", "-o", program, "../examples/heat-c/heat.c", "-lm"); err != nil {
		t.Fatal(err)
	}
	want := launch(t, nil, 1, "../examples/heat", "60", "200")
	if want.status != 0 || !strings.HasPrefix(want.stdout, "60 x 60 cells, 200 steps") {
		t.Fatal(want)
	}
	bothWays(t, "six ranks", func(t *testing.T, environment []string) {
		if got := launch(t, environment, 6, program, "60", "200"); got != want {
			t.Errorf("got %v\nwant %v", got, want)
		}
	})
}

func TestWithoutLauncher(t *testing.T) {
	execute(t, nil, compile(t, "messages.c"), "send_modes").passes(t, 1)
	execute(t, nil, compile(t, "fatal.c"), "bad_rank").fails(t, 6, "rank 0", "MPI_Send: destination 7")
}

// The host program does not link MPI, as Python does not.
func TestLibraryStartsAndEndsMPI(t *testing.T) {
	plugin, host := compile(t, "plugin.c", "-shared", "-fPIC"), filepath.Join(t.TempDir(), "host")
	if _, err := built.Tool("cc", "-o", host, "testdata/host.c", "-ldl"); err != nil {
		t.Fatal(err)
	}
	for _, ending := range []string{"dlclose", "exit"} {
		launch(t, nil, 3, host, plugin, ending).passes(t, 3)
	}
}

func TestAddressSpaceLimit(t *testing.T) {
	limited := func(flags string) outcome {
		return launch(t, nil, 2, "sh", "-c", "ulimit "+flags+` && exec "$0" fresh_threads`, compile(t, "stress.c"))
	}
	limited("-S -v 500000").passes(t, 2)
	limited("-v 500000").fails(t, 16, "limit on address space is 500000 KiB", "set `ulimit -v 2597152`")
	limited("-v 2597152").passes(t, 2)
}

func TestSmallMessagesAllocateNothing(t *testing.T) {
	bothWays(t, "one rank", func(t *testing.T, environment []string) {
		execute(t, append(environment, "GOGC=off"), compile(t, "steady.c"), "small_messages").passes(t, 1)
	})
}

func TestBriefDatatypesAllocateNothing(t *testing.T) {
	if !trampoline.Built {
		t.Skip("only fast calls reuse a datatype's memory")
	}
	execute(t, []string{"GOGC=off"}, compile(t, "steady.c"), "brief_datatypes").passes(t, 1)
}

// The collector runs all the time, and overwrites what it frees.
func TestDatatypesLastAsLongAsTheyAreNeeded(t *testing.T) {
	for _, name := range []string{"alone", "in_threads"} {
		bothWays(t, name, func(t *testing.T, environment []string) {
			execute(t, append(environment, "GOGC=1", "GODEBUG=clobberfree=1"), compile(t, "lifetimes.c"), name).passes(t, 1)
		})
	}
}
