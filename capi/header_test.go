package capi

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/weft/weft/capi/table"
	"github.com/weft/weft/test/built"
)

var prototype = regexp.MustCompile(`(?m)^(?:WEFT_CALL |__attribute__\S+ | )?(\w+ (P?MPIX?_\w+)\(.*\);)`)

func prototypes(t *testing.T) (lines, names []string) {
	header, err := os.ReadFile("include/mpi.h")
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range prototype.FindAllStringSubmatch(string(header), -1) {
		lines, names = append(lines, match[1]), append(names, match[2])
	}
	return lines, names
}

// exports returns the functions that a library defines.
func exports(t *testing.T, path string) map[string]elf.Symbol {
	library, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = library.Close() }()
	symbols, err := library.DynamicSymbols()
	if err != nil {
		t.Fatal(err)
	}
	functions := map[string]elf.Symbol{}
	for _, s := range symbols {
		if s.Section != elf.SHN_UNDEF && elf.ST_TYPE(s.Info) == elf.STT_FUNC {
			functions[s.Name] = s
		}
	}
	return functions
}

func TestExportsAreWhatTheHeaderDeclares(t *testing.T) {
	var exported []string
	for name, s := range exports(t, installed(t, "lib/libmpi_abi.so.1")) {
		if exported = append(exported, name); strings.HasPrefix(name, "MPI") != (elf.ST_BIND(s.Info) == elf.STB_WEAK) {
			t.Errorf("%s has the binding %v", name, elf.ST_BIND(s.Info))
		}
	}
	_, want := prototypes(t)
	want = append(want, "sigaction", "signal", "__sysv_signal", "weft_shmem_gate", "weft_fortran_announce", "weft_fortran_call")
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(exported))); diff != "" {
		t.Errorf("exports (-declared +exported):\n%s", diff)
	}
}

func TestEveryFunctionIsTested(t *testing.T) {
	sources, err := filepath.Glob("testdata/*.c")
	if err != nil {
		t.Fatal(err)
	}
	sources = append(sources, "../test/faults/testdata/survive.c", "../test/faults/testdata/mortal.c")
	expanded, err := built.Tool("cc", append([]string{"-E", "-Iinclude"}, sources...)...)
	if err != nil {
		t.Fatal(err)
	}
	expanded = prototype.ReplaceAllString(expanded, "")
	_, names := prototypes(t)
	for _, name := range names {
		if name[0] == 'M' && !strings.Contains(expanded, name+"(") {
			t.Errorf("no program in testdata calls %s", name)
		}
	}
}

func TestHeaderSuitsOldCAndCxx(t *testing.T) {
	for _, language := range [][]string{{"-xc", "-std=c89"}, {"-xc", "-std=c2x"}, {"-xc++", "-std=c++98"}} {
		if _, err := exec.LookPath("c++"); err != nil && language[0] == "-xc++" {
			continue
		}
		if _, err := built.Tool("cc", append(language, "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "include/mpi.h")...); err != nil {
			t.Error(err)
		}
	}
}

// mpich returns the prefix of MPICH 5, which has the standard ABI too.
func mpich(t *testing.T) string {
	cache, _ := os.UserCacheDir()
	prefix := filepath.Join(cache, "weft-peers", "mpich5")
	_, err := os.Stat(prefix + "/include/mpi_abi.h") // from bench/install-peers
	built.Lacking(t, err)
	return prefix
}

// The program repeats our declarations, so it compiles with another header only if
// that agrees, and it prints every constant.
func TestHeaderAgreesWithMPICH(t *testing.T) {
	theirs := mpich(t) + "/include/mpi_abi.h"
	lines, _ := prototypes(t)
	for _, c := range table.Callbacks() {
		lines = append(lines, fmt.Sprintf("typedef %s %s(%s);", c.Returns, c.Name, c.Params))
	}
	lines = append(lines, "#include <stddef.h>", "#include <stdio.h>",
		`#define SHOW(value) printf("%s %ld\n", #value, (long)(value));`, "int main(void) {",
		"SHOW(sizeof(MPI_Status)) SHOW(offsetof(MPI_Status, MPI_TAG)) SHOW(offsetof(MPI_Status, MPI_ERROR))",
		"SHOW(sizeof(MPI_Aint)) SHOW(sizeof(MPI_Count)) SHOW(sizeof(MPI_Offset))")
	for _, family := range table.AllConstants() {
		if family.Struct != "" { // C++ mangles the tag into the names of a program's functions
			lines = append(lines, fmt.Sprintf("SHOW(_Generic((%s)0, struct %s *: 1))", family.Type, family.Struct))
		}
		for _, c := range family.Values {
			if strings.HasPrefix(c.Name, "MPIX_") { // no part of the ABI
				continue
			}
			if lines = append(lines, "SHOW("+c.Name+")"); family.Type != "" && !family.Enum {
				lines = append(lines, fmt.Sprintf("SHOW(_Generic(%s, %s: 1))", c.Name, family.Type))
			}
		}
	}
	source := filepath.Join(t.TempDir(), "abi.c")
	if err := os.WriteFile(source, []byte(strings.Join(append(lines, "}"), "\n")), 0o644); err != nil {
		t.Fatal(err)
	}
	printed := func(header string) string {
		if _, err := built.Tool("cc", "-std=c11", "-Werror", "-include", header, "-o", source+".out", source); err != nil {
			t.Fatal(err)
		}
		return execute(t, nil, source+".out").stdout
	}
	ours := printed("include/mpi.h")
	if diff := cmp.Diff(printed(theirs), ours); diff != "" || !strings.Contains(ours, "MPI_INT 521\n") {
		t.Errorf("constants (-MPICH +Weft):\n%s", diff)
	}
}

// The ABI has two more functions than MPICH 5, whose MPI_Psend_init and MPI_Precv_init
// have large counts already. MPICH's library also keeps some that MPI 3.0 removed.
func TestHasAllOfTheStandardABI(t *testing.T) {
	header, err := os.ReadFile(mpich(t) + "/include/mpi_abi.h")
	if err != nil {
		t.Fatal(err)
	}
	theirs, ours := exports(t, mpich(t)+"/lib/libmpi_abi.so.1"), exports(t, installed(t, "lib/libmpi_abi.so.1"))
	want := []string{"MPI_Psend_init_c", "MPI_Precv_init_c"}
	for _, match := range prototype.FindAllStringSubmatch(string(header), -1) {
		if _, exported := theirs[match[2]]; exported && strings.HasPrefix(match[2], "MPI_") {
			want = append(want, match[2])
		}
	}
	if len(want) != 664 {
		t.Errorf("the ABI seems to have %d functions", len(want))
	}
	for _, name := range want {
		if ours[name].Value == 0 || ours[name].Value != ours["P"+name].Value {
			t.Errorf("%s or its twin is missing", name)
		}
	}
}

func TestRunsProgramsBuiltForMPICH(t *testing.T) {
	for source, names := range map[string][]string{
		"objects.c":  {"environment"}, // it checks the library's name
		"sessions.c": {"around_the_world", "queries", "handlers"},
		"sampler.c":  {"every_chapter"},
	} {
		program := filepath.Join(t.TempDir(), "program")
		if o := execute(t, []string{"MPICH_CC=cc"}, mpich(t)+"/bin/mpicc_abi", "-pthread", "-o", program, "testdata/"+source); o.status != 0 {
			t.Fatal(o)
		}
		for _, name := range names {
			launch(t, []string{"LD_LIBRARY_PATH=" + installed(t, "lib")}, 3, program, name).passes(t, 3)
		}
	}
}

func TestProfilersCanInterpose(t *testing.T) {
	launch(t, nil, 2, compile(t, "profiled.c"), "counted").passes(t, 2)
}
