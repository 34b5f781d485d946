package capi

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/weft/weft/test/built"
)

func writeProgram(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAnotherLibraryIsStoppedWithoutWatch(t *testing.T) {
	alone := t.TempDir() + "/weft"
	succeeds(t, nil, "cp", installed(t, "bin/weft"), alone)
	environment := []string{"OMPI_MCA_ess_singleton_isolated=1", "OMPI_MCA_pml=ob1"}
	for _, p := range peers(t) {
		program := p.build(t, t.TempDir()+"/hello", "testdata/foreign/hello.c", "testdata/foreign/main.c")
		script := writeProgram(t, program+".sh", "#!/bin/sh\n"+program+"\n")
		// MPICH 5 does not quote the setting that it refuses.
		o := execute(t, environment, alone, "run", "-n", "2", script)
		if o.status == 0 || o.stdout != "" || p.abi == "openmpi" && !strings.Contains(o.stderr, "--abi openmpi") {
			t.Errorf("%s: %v", p.library, o)
		}
	}
	// What stops them means nothing to Weft, and is gone under --abi none.
	if o := execute(t, nil, alone, "run", "-n", "1", alone, "run", "-n", "1", "--abi", "none", "env"); o.status != 0 || o.stderr != "" || strings.Contains(o.stdout, "--abi") {
		t.Error(o)
	}
}

func TestProgramsWithoutMPIAreNotDisturbed(t *testing.T) {
	dir := t.TempDir()
	source := writeProgram(t, dir+"/plain.c", `#include <stdlib.h>
#ifdef OWN_OPTIONS
const char *__asan_default_options(void) { return "detect_leaks=0"; }
#endif
int main(void) { return !getenv("PATH") || system("echo ok"); }
`)
	for name, flags := range map[string]string{
		"static": "-static", "setuid": "", "address": "-fsanitize=address", "own options": "-fsanitize=address -DOWN_OPTIONS",
		"thread": "-fsanitize=thread", "leak": "-fsanitize=leak", "undefined": "-fsanitize=undefined",
	} {
		t.Run(name, func(t *testing.T) {
			program := t.TempDir() + "/plain"
			if _, err := built.Tool("cc", append(strings.Fields(flags), "-o", program, source)...); err != nil || execute(t, nil, program).status != 0 {
				t.Skip("this kind of program does not work here: ", err)
			}
			if name == "setuid" {
				_ = os.Chown(program, 65534, -1) // only root can
				succeeds(t, nil, "chmod", "u+s", program)
			}
			commands := [][]string{{program}, {"sh", "-c", program + "; true"}}
			if name == "own options" {
				commands = commands[:1]
			}
			for _, command := range commands {
				if o := launch(t, nil, 2, command...); o.status != 0 || o.stdout != "ok\nok\n" || o.stderr != "" {
					t.Errorf("%v: %v", command, o)
				}
			}
		})
	}
}

// The program needs no 32-bit C library: its status says whether it has LD_PRELOAD.
func TestNothingIsPreloadedInto32BitPrograms(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the program is for x86")
	}
	source := writeProgram(t, t.TempDir()+"/small.c", `
__asm__(".globl _start; _start: push %esp; call look");
void look(char **stack) {
    int preloads = 0;
    for (char **variable = stack + 3; *variable; variable++) preloads |= *(int *)*variable == *(int *)"LD_P";
    __asm__ volatile("int $0x80" : : "a"(1), "b"(preloads));
}
`)
	program := source + ".out"
	if _, err := built.Tool("cc", "-m32", "-nostdlib", "-static", "-fno-pic", "-o", program, source); err != nil {
		t.Skip(err)
	}
	if execute(t, []string{"LD_PRELOAD=x"}, "sh", "-c", program).status != 1 {
		t.Skip("the kernel runs no 32-bit programs")
	}
	launch(t, nil, 2, program).passes(t, 0)
}

func TestProfilesNameTheProgramsLinesThroughEachFront(t *testing.T) {
	for _, abi := range []string{"mpich", "openmpi"} {
		dir := t.TempDir()
		source := writeProgram(t, dir+"/sites.c", `#include <mpi.h>
int main(void) {
    long *cell, one = 1, old;
    MPI_Win win;
    MPI_Init(0, 0);
    MPI_Win_allocate(8, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &win);
    MPI_Win_lock_all(0, win);
    MPI_Put(&one, 1, MPI_LONG, 0, 0, 1, MPI_LONG, win);
    MPI_Win_flush(0, win);
    MPI_Fetch_and_op(&one, &old, MPI_LONG, 0, 0, MPI_SUM, win);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
`)
		lib := installed(t, "lib")
		program := mustBuild(t, dir+"/sites", "-g", "-Iforeign/"+abi, source, "-L"+lib, "-lweft-"+abi, "-Wl,-rpath,"+lib)
		if o := launch(t, nil, 2, "--profile", dir, program); o.status != 0 {
			t.Fatal(o)
		}
		sites := succeeds(t, nil, "cat", dir+"/sites.json")
		for _, line := range []string{"sites.c:8", "sites.c:9", "sites.c:10"} {
			if !strings.Contains(sites, line) {
				t.Errorf("%s: no call at %s in %s", abi, line, sites)
			}
		}
	}
}
