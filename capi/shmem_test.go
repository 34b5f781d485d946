package capi

import (
	"debug/elf"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/capi/guard"
	shmem "github.com/weft/weft/capi/shmem/face"
	"github.com/weft/weft/capi/trampoline"
	"github.com/weft/weft/test/built"
)

var exitRuns = flag.Int("exit-runs", 100, "how many OpenSHMEM jobs to end, in all the ways together")

const overTCP = "OMPI_MCA_btl=self,tcp"

// compileShmem builds a file of testdata/shmem with oshcc, once for each set of flags.
func compileShmem(t *testing.T, name string, flags ...string) string {
	t.Helper()
	oshcc, program := installed(t, "bin/oshcc"), filepath.Join(built.Scratch, "shmem-"+name+strings.Join(flags, ""))
	built.Once(t, append([]string{oshcc, "-Wall", "-Werror", "-pthread", "-o", program, "testdata/shmem/" + name + ".c"}, flags...)...)
	return program
}

func oshrun(t *testing.T, setting string, pes int, command ...string) outcome {
	t.Helper()
	return execute(t, strings.Fields(setting), append([]string{installed(t, "bin/oshrun"), "-np", fmt.Sprint(pes)}, command...)...)
}

func TestShmemRoutines(t *testing.T) {
	program := compileShmem(t, "routines")
	for setting, sizes := range map[string][]int{"": {1, 2, 3, 8}, overTCP: {2, 3, 8}, "WEFT_FAST_CALLS=false": {2}} {
		for _, pes := range sizes {
			t.Run(fmt.Sprint(setting, "/", pes), func(t *testing.T) { oshrun(t, setting, pes, program).passes(t, pes) })
		}
	}
}

func TestShmemEveryRoutineIsTested(t *testing.T) {
	program, err := elf.Open(compileShmem(t, "routines"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = program.Close() }()
	imports, err := program.ImportedSymbols()
	if err != nil {
		t.Fatal(err)
	}
	called := map[string]bool{"shmem_global_exit": true} // see TestShmemGlobalExit
	for _, s := range imports {
		called[s.Name] = true
	}
	library := exports(t, installed(t, "lib/libshmem.so.1"))
	for name, s := range library {
		if name[0] == 'p' {
			continue
		}
		if !called[name] {
			t.Errorf("routines.c does not call %s", name)
		}
		if elf.ST_BIND(s.Info) != elf.STB_WEAK || library["p"+name].Value != s.Value {
			t.Errorf("%s is not a weak alias of its profiling name", name)
		}
	}
}

func TestShmemHeadersSuitOldCAndCxx(t *testing.T) {
	for _, language := range [][]string{{"-xc", "-std=c89"}, {"-xc", "-std=c11"}, {"-xc++", "-std=c++98"}, {"-xc++", "-std=c++17"}} {
		if _, err := exec.LookPath("c++"); err != nil && language[0] == "-xc++" {
			continue
		}
		args := slices.Concat(language, []string{"-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only"})
		for _, header := range []string{"mpp/shmem.h", "mpp/shmemx.h", "pshmemx.h"} {
			args = append(args, "-include", header)
		}
		if _, err := built.Tool(installed(t, "bin/oshcc"), append(args, os.DevNull)...); err != nil {
			t.Error(err)
		}
	}
}

func TestShmemCannotBeLinkedStatically(t *testing.T) {
	execute(t, nil, installed(t, "bin/oshcc"), "-static", "-o", os.DevNull, "../bench/shmembench.c").fails(t, 1, "cannot be linked with -static")
}

func TestShmemEveryWayOut(t *testing.T) {
	ways := strings.Fields("explicit implicit atexit destructor again mpi-outside mpi-first mpi-over shmem-outside shmem-inside-out shmem-over")
	for run := 0; run < max(*exitRuns, 2*len(ways)) && !t.Failed(); run++ {
		way, round := ways[run%len(ways)], run/len(ways)
		setting, pes := []string{"", overTCP, "", ""}[round%4], []int{2, 2, 1, 3}[round%4]
		if oshrun(t, setting, pes, compileShmem(t, "process"), way).passes(t, pes); t.Failed() {
			t.Log(way, setting)
		}
	}
}

func TestShmemInAProcess(t *testing.T) {
	for _, name := range []string{"fork", "computing", "threads", "profile", "shmem-testing"} {
		for _, setting := range []string{"", overTCP} {
			t.Run(name+"/"+setting, func(t *testing.T) { oshrun(t, setting, 3, compileShmem(t, "process"), name).passes(t, 3) })
		}
	}
	for _, flags := range [][]string{{"-fno-pie", "-no-pie"}, {"-fPIE", "-pie", "-Wl,-z,now"}, {"-Wl,-z,norelro"}} {
		t.Run(flags[0], func(t *testing.T) { oshrun(t, "", 2, compileShmem(t, "process", flags...), "fork").passes(t, 2) })
	}
	execute(t, nil, compileShmem(t, "process"), "implicit").passes(t, 1)
}

func TestShmemVariables(t *testing.T) {
	program := compileShmem(t, "process")
	for _, setting := range []string{"SHMEM_SYMMETRIC_SIZE=3.1m SMA_SYMMETRIC_SIZE=1g", "SMA_SYMMETRIC_SIZE=3300KB"} {
		o := oshrun(t, setting, 3, program, "exhausted")
		if o.fails(t, 0, "shmem_malloc returns a null pointer", "raise SHMEM_SYMMETRIC_SIZE"); o.stdout != "ok\nok\nok\n" {
			t.Error(o)
		}
	}
	oshrun(t, "SHMEM_SYMMETRIC_SIZE=lots", 2, program, "explicit").fails(t, 1, `SHMEM_SYMMETRIC_SIZE is "lots"`)
	oshrun(t, "SHMEM_VERSION=", 2, program, "explicit").fails(t, 0, "Weft, OpenSHMEM 1.5")
	oshrun(t, "SHMEM_INFO=1 SMA_DEBUG=1", 2, program, "explicit").fails(t, 0, "(now 1073741824)", "PE 1 shares memory with")
}

func TestShmemEndsTheJob(t *testing.T) {
	program := compileShmem(t, "process")
	for name, phrases := range map[string][]string{
		"stack":       {"shmem_long_p: address 0x", "for PE 1 is not symmetric"},
		"past":        {"shmem_getmem: 2147483648 bytes at address 0x", "for PE 1 run past the end", "symmetric heap"},
		"negative":    {"shmem_long_put: ", "is its count negative?"},
		"stride":      {"shmem_long_iput: ", "past the end of the program's global variables"},
		"constant":    {"shmem_putmem: ", "that of a constant"},
		"pe":          {"shmem_long_atomic_inc: there is no PE 2 for address 0x"},
		"unaligned":   {"not aligned to its 8 bytes"},
		"comparison":  {"shmem_long_wait_until: 17 is not a comparison"},
		"unheld":      {"shmem_clear_lock: PE 0 does not hold"},
		"outsider":    {"shmem_barrier: PE 0 is not in the active set"},
		"collective":  {"shmem_long_sum_reduce: ", "not symmetric"},
		"double-free": {"shmem_free: ", "already freed"},
		"unequal":     {"shmem_malloc: the PEs must all make the same allocations"},
		"dirty-lock":  {"shmem_set_lock: ", "did not start as zero"},
		"no-team":     {"shmem_team_split_2d: the place for the resulting handle is a null pointer"},
		"no-context":  {"shmem_ctx_create: the place for the resulting handle is a null pointer"},
		"dead-team":   {"shmem_ctx_long_p: ", "has been destroyed"},
	} {
		t.Run(name, func(t *testing.T) {
			oshrun(t, "", 2, program, "bad", name).fails(t, 1, phrases...)
			oshrun(t, overTCP, 2, program, "bad", name).fails(t, 1, phrases...)
		})
	}
	oshrun(t, "", 2, program, "early").fails(t, 1, "shmem_barrier_all: shmem_init has not been called")
	oshrun(t, "", 2, program, "late").fails(t, 1, "shmem_long_p: shmem_finalize has been called")
	oshrun(t, "", 3, program, "bad", "failure").fails(t, 3, "exited with status 3")
	if o := oshrun(t, "", 3, program, "bad", "global-exit"); o.status != 7 || !strings.HasPrefix(o.stdout, "last words") {
		t.Error(o)
	}
}

func TestShmemHotCodeNeedsNoRuntime(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("only amd64 has a trampoline")
	}
	core, err := guard.Open(installed(t, "lib/libweft.so"))
	if err != nil {
		t.Fatal(err)
	}
	var twins []string
	for _, e := range shmem.Entries {
		if e.Twin != 0 {
			twins = append(twins, runtime.FuncForPC(e.Twin).Name())
		}
	}
	verdict := core.Check(twins...)
	for _, fault := range verdict.Faults {
		t.Error(fault)
	}
	if verdict.Reached < len(twins) || verdict.Stack+64 >= trampoline.Reserve {
		t.Errorf("%d twins reach %d functions, and use %d bytes of stack", len(twins), verdict.Reached, verdict.Stack)
	}
}
