package capi

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/weft/weft/capi/table"
	"github.com/weft/weft/test/built"
)

// peer is an installation of another MPI library.
type peer struct{ abi, include, library string }

// peers returns MPICH 5, Open MPI 5 and Debian's Open MPI 4.
func peers(t *testing.T) []peer {
	conda := filepath.Dir(mpich(t))
	list := []peer{
		{"mpich", conda + "/mpich5/include", conda + "/mpich5/lib/libmpi.so.12"},
		{"openmpi", conda + "/ompi5/include", conda + "/ompi5/lib/libmpi.so.40"},
	}
	debian, _ := filepath.Glob("/usr/lib/*/openmpi/include")
	if len(debian) == 0 && os.Getenv("WEFT_REQUIRE_PEERS") == "1" {
		t.Fatal("Debian's Open MPI is not installed")
	}
	for _, include := range debian {
		list = append(list, peer{"openmpi", include, include + "/../../libmpi.so.40"})
	}
	return list
}

func mustBuild(t *testing.T, output string, args ...string) string {
	t.Helper()
	if _, err := built.Tool("cc", append([]string{"-pthread", "-o", output}, args...)...); err != nil {
		t.Fatal(err)
	}
	return output
}

// build links a program to the peer's own library, with an RPATH as conda's have.
func (p peer) build(t *testing.T, output string, args ...string) string {
	t.Helper()
	return mustBuild(t, output, append(args, "-I"+p.include, p.library, "-Wl,--disable-new-dtags,-rpath,"+filepath.Dir(p.library))...)
}

// valuesProgram prints each constant that a peer has, the layout of a status, and the handles of Fortran.
func valuesProgram(t *testing.T, p peer) string {
	macros, err := built.Tool("cc", "-E", "-dD", p.include+"/mpi.h", "-I"+p.include)
	if err != nil {
		t.Fatal(err)
	}
	known := map[string]bool{}
	for _, name := range regexp.MustCompile(`\w+`).FindAllString(macros, -1) {
		known[name] = true
	}
	known["MPI_VERSION"], known["MPI_SUBVERSION"] = false, false // of the library, not of its ABI
	lines := []string{"#include <mpi.h>", "#include <stddef.h>", "#include <stdio.h>",
		`#define SHOW(value) printf("%s %ld\n", #value, (long)(value));`, "int main(void) { MPI_Init(0, 0);",
		"SHOW(sizeof(MPI_Status)) SHOW(offsetof(MPI_Status, MPI_SOURCE)) SHOW(offsetof(MPI_Status, MPI_TAG)) SHOW(offsetof(MPI_Status, MPI_ERROR))",
		"SHOW(sizeof(MPI_Aint)) SHOW(sizeof(MPI_Count)) SHOW(sizeof(MPI_Offset)) SHOW(sizeof(MPI_T_cvar_handle))",
		"MPI_Status s = {0}; MPI_Status_set_elements_x(&s, MPI_BYTE, 0x12345678901); MPI_Status_set_cancelled(&s, 1);",
		"for (size_t i = 0; i < sizeof s / sizeof(int); i++) SHOW(((int *)&s)[i])"}
	abi := table.ABIs()[map[string]int{"mpich": 0, "openmpi": 1}[p.abi]]
	for _, family := range table.AllConstants() {
		for _, c := range family.Values {
			switch object := abi.Objects[c.Name].Symbol; {
			case !known[c.Name] && !known[strings.Replace(c.Name, "MPIX_", "MPI_", 1)]:
			case abi.Symbols[c.Name] != "":
				lines = append(lines, fmt.Sprintf("SHOW((void *)%s == (void *)%s)", c.Name, abi.Symbols[c.Name]))
			case family.Handle():
				kind := strings.Replace(family.Type, "MPI_Datatype", "MPI_Type", 1)
				lines = append(lines, fmt.Sprintf("SHOW(sizeof(%s)) SHOW(%s_c2f(%[1]s)) SHOW(%[2]s_f2c(%[2]s_c2f(%[1]s)) == %[1]s)", c.Name, kind))
				if object != "" {
					lines = append(lines, fmt.Sprintf("SHOW((void *)%s == (void *)&%s)", c.Name, object))
				}
			case !known[c.Name]:
				lines = append(lines, fmt.Sprintf("#ifndef %[1]s\n#define %[1]s MPI_%s\n#endif\nSHOW(%[1]s)", c.Name, strings.TrimPrefix(c.Name, "MPIX_")))
			default:
				lines = append(lines, "SHOW("+c.Name+")")
			}
		}
	}
	source := filepath.Join(t.TempDir(), "values.c")
	if err := os.WriteFile(source, []byte(strings.Join(append(lines, "return MPI_Finalize(); }"), "\n")), 0o644); err != nil {
		t.Fatal(err)
	}
	return source
}

// ownHeader builds a program for a front without a peer, so that it can use all of the table.
func ownHeader(t *testing.T, abi, output, source string) string {
	lib := installed(t, "lib")
	return mustBuild(t, output, "-w", "-Iforeign/"+abi, source, "-L"+lib, "-lweft-"+abi, "-Wl,-rpath,"+lib, "-lm")
}

// The one program runs on the peer with its header, and on the front with the table's.
func TestFrontsAgreeWithTheirPeers(t *testing.T) {
	for _, p := range peers(t) {
		source := valuesProgram(t, p)
		theirs := execute(t, []string{"OMPI_MCA_ess_singleton_isolated=1", "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self"}, p.build(t, source+".theirs", "-w", source))
		ours := execute(t, nil, ownHeader(t, p.abi, source+".ours", source))
		if diff := cmp.Diff(strings.Split(theirs.stdout, "\n"), strings.Split(ours.stdout, "\n")); diff != "" || strings.Count(ours.stdout, "\n") < 500 {
			t.Errorf("%s (-peer +Weft):\n%s%s%s", p.include, diff, theirs.stderr, ours.stderr)
		}
	}
}

func definitions(t *testing.T, path string) map[string]elf.Symbol {
	library, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = library.Close() }()
	symbols, err := library.DynamicSymbols()
	if err != nil {
		t.Fatal(err)
	}
	defined := map[string]elf.Symbol{}
	for _, s := range symbols {
		if s.Section != elf.SHN_UNDEF {
			defined[s.Name] = s
		}
	}
	return defined
}

func TestFrontsExportWhatTheirPeersDo(t *testing.T) {
	// MPI_Session_set_info is in no standard.
	function, unofficial := regexp.MustCompile(`^P?MPI_[A-Z][a-z_0-9]+$|^OMPI_C_`), regexp.MustCompile(`Session_set_info`)
	for _, p := range peers(t) {
		ours := definitions(t, installed(t, "lib/libweft-"+p.abi+".so"))
		for name, theirs := range definitions(t, p.library) {
			s, found := ours[name]
			if !found && function.MatchString(name) && !unofficial.MatchString(name) {
				t.Errorf("%s has %s", p.library, name)
			}
			if found && elf.ST_TYPE(theirs.Info) == elf.STT_OBJECT && s.Size != theirs.Size {
				t.Errorf("%s has %d bytes in %s, not %d", name, theirs.Size, p.library, s.Size)
			}
		}
	}
}

func TestProgramsThroughEachFront(t *testing.T) {
	for _, abi := range table.ABIs() {
		for source := range strings.FieldsSeq("foreign/corners messages collectives datatypes objects errors topologies requests " +
			"sessions windows window_errors files tools processes") {
			t.Run(abi.Name+"/"+source, func(t *testing.T) {
				t.Parallel()
				program := ownHeader(t, abi.Name, t.TempDir()+"/program", "testdata/"+source+".c")
				cases := strings.Fields(execute(t, nil, program).stdout)
				if len(cases) == 0 {
					t.Fatal("the program lists no cases")
				}
				for _, name := range cases {
					t.Run(name, func(t *testing.T) {
						launch(t, []string{"FILES=" + filepath.Dir(program)}, 2, program, name).passes(t, 2)
					})
				}
			})
		}
	}
}

func TestLauncherChoosesTheFront(t *testing.T) {
	const hello, main = "testdata/foreign/hello.c", "testdata/foreign/main.c"
	standard := peer{"standard", t.TempDir(), mpich(t) + "/lib/libmpi_abi.so.1"}
	if err := os.Symlink(mpich(t)+"/include/mpi_abi.h", standard.include+"/mpi.h"); err != nil {
		t.Fatal(err)
	}
	var previous string
	for _, p := range append(peers(t), standard) {
		dir := t.TempDir()
		direct := p.build(t, dir+"/direct", "-no-pie", "-fno-pic", hello, main)
		library := p.build(t, dir+"/libhello.so", "-shared", "-fPIC", hello)
		indirect := mustBuild(t, dir+"/indirect", main, library)
		late := mustBuild(t, dir+"/late", `-DLATE="`+library+`"`, main, "-ldl")
		script := dir + "/script"
		if err := os.WriteFile(script, []byte("#!/bin/sh\n"+direct+" || exit\n"), 0o755); err != nil {
			t.Fatal(err)
		}
		for _, command := range [][]string{
			{direct}, {indirect}, {"env", "A=b", indirect}, {"sh", "-c", direct + "; true"}, {"--abi", p.abi, late}, {"--abi", p.abi, script},
		} {
			launch(t, nil, 2, command...).passes(t, 2)
		}
		wrong := map[bool]string{true: "openmpi", false: "mpich"}[p.abi == "mpich"]
		for _, command := range [][]string{{late}, {script}, {"--abi", wrong, late}, {"--abi", wrong, script}} {
			launch(t, nil, 2, command...).fails(t, 1, "another MPI library", "--abi "+p.abi)
		}
		if p.abi != "standard" {
			profiler := p.build(t, dir+"/libprofiler.so", "-shared", "-fPIC", "testdata/foreign/profiler.c")
			launch(t, nil, 2, p.build(t, dir+"/profiled", hello, main, profiler)).passes(t, 4)
			launch(t, nil, 2, "-x", "LD_PRELOAD="+profiler, direct).passes(t, 4)
		}
		// The ABIs differ only inside a process, so one job may mix them.
		if previous != "" {
			launch(t, nil, 2, direct, previous).passes(t, 4)
			launch(t, nil, 1, direct, ":", "-n", "1", previous).passes(t, 2)
		}
		previous = direct
	}
}

func TestLauncherRefusesWhatItCannotReplace(t *testing.T) {
	dir := t.TempDir()
	source := dir + "/other.c"
	if err := os.WriteFile(source, []byte("int hello(void) { return 0; }\nvoid ompi_mpi_init(void) {}\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	old := mustBuild(t, dir+"/libmpi.so.20", "-shared", "-fPIC", "-Wl,-soname,libmpi.so.20", source)
	launch(t, nil, 2, mustBuild(t, dir+"/old", "testdata/foreign/main.c", old)).fails(t, 126, "libmpi.so.20")
	static := mustBuild(t, dir+"/static", "testdata/foreign/main.c", source)
	launch(t, nil, 2, static).fails(t, 126, "statically", "--abi none")
	launch(t, nil, 2, "--abi", "none", static).passes(t, 0)
}

func TestFrontFromAPathWithSpaces(t *testing.T) {
	tree := t.TempDir() + "/my tree"
	if _, err := built.Tool("cp", "-a", installed(t, ""), tree); err != nil {
		t.Fatal(err)
	}
	program := peers(t)[0].build(t, t.TempDir()+"/hello", "testdata/foreign/hello.c", "testdata/foreign/main.c")
	execute(t, nil, tree+"/bin/mpirun", "-n", "2", program).passes(t, 2)
}
