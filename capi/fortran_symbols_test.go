package capi

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestFortranModulesDeclareOnlyWhatExists(t *testing.T) {
	source, err := os.ReadFile("fortran/include/mpi_generated.f90")
	if err != nil {
		t.Fatal(err)
	}
	defined := definitions(t, installed(t, "lib/libmpi_fortran.so.1"))
	joined := strings.ReplaceAll(string(source), "&\n", "")
	declared := regexp.MustCompile(`(?m)^ *(?:subroutine|function) (\w+)\((?:.*name=.(\w+))?`).FindAllStringSubmatch(joined, -1)
	for _, match := range declared {
		symbol := strings.ToLower(match[1]) + "_"
		if match[2] != "" {
			symbol = match[2]
		}
		if _, found := defined[symbol]; !found && !strings.Contains(symbol, "_function_") { // the types of callbacks
			t.Errorf("the library has no %s", symbol)
		}
	}
	if len(declared) < 1000 {
		t.Errorf("found only %d declarations", len(declared))
	}
}

func TestFortranFrontsHaveWhatTheirPeersDo(t *testing.T) {
	routine := regexp.MustCompile(`^p?mpi_\w+[^_]_$`)
	ofModule := regexp.MustCompile(`^p?mpi_sizeof_\w+[^_]_$|^__mpi_(sizeofs|constants|types)_MOD_[a-z]`)
	notServed := regexp.MustCompile(`f08|stream|^pmpi_\w+_fn_`) // the standard gives callbacks no twins
	for _, p := range peers(t) {
		names := map[string][]string{"mpich": {"libmpifort.so.12"}, "openmpi": {"libmpi_mpifh.so.40", "libmpi_usempi_ignore_tkr.so.40"}}[p.abi]
		library := installed(t, "lib/libweft-"+p.abi+"-fortran.so")
		ours, declarations, calls := definitions(t, library), "", ""
		var theirs []string
		for _, name := range names {
			path := filepath.Dir(p.library) + "/" + name
			theirs = append(theirs, path)
			for _, symbol := range slices.Sorted(maps.Keys(definitions(t, path))) {
				switch _, found := ours[symbol]; {
				case notServed.MatchString(symbol):
				case ofModule.MatchString(symbol):
					declarations += fmt.Sprintf("int %s();\n", symbol)
					if strings.Contains(symbol, "sizeof") {
						calls += fmt.Sprintf("size = 0, %s(x, &size, &code, 1L), printf(\"%[1]s %%d\\n\", size);\n", symbol)
					} else {
						calls += fmt.Sprintf("printf(\"%s %%d %%d\\n\", %[1]s(x, x + 1), %[1]s(x, x + 2));\n", symbol)
					}
				case !found && routine.MatchString(symbol):
					t.Errorf("%s has %s", path, symbol)
				}
			}
		}
		source := writeProgram(t, t.TempDir()+"/own.c", "#include <stdio.h>\n"+declarations+"int main(void) { int x[8] = {1, 1, 2}, size, code;\n"+calls+"}\n")
		answers := func(libraries ...string) []string {
			flags := "-Wl,--allow-shlib-undefined,-rpath," + filepath.Dir(libraries[0])
			return strings.Split(succeeds(t, nil, mustBuild(t, source+".out", append([]string{"-std=gnu11", source, flags}, libraries...)...)), "\n")
		}
		if diff := cmp.Diff(answers(theirs...), answers(library)); diff != "" || strings.Count(calls, "\n") < 30 {
			t.Errorf("%s (-peer +Weft):\n%s", p.library, diff)
		}
	}
}
