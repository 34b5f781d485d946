package capi

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/weft/weft/test/built"
)

// inScratch makes a fresh directory the current one, and returns the path of Fortran's test data.
func inScratch(t *testing.T) string {
	installed(t, "")
	data, err := filepath.Abs("fortran/testdata")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	return data + "/"
}

func succeeds(t *testing.T, environment []string, command ...string) string {
	t.Helper()
	o := execute(t, environment, command...)
	if o.status != 0 {
		t.Fatalf("%v: %v", command, o)
	}
	return o.stdout
}

func TestFortranPrograms(t *testing.T) {
	built.Needs(t, "gfortran")
	data := inScratch(t)
	for _, name := range []string{"arguments", "sections"} {
		succeeds(t, nil, installed(t, "bin/mpifort"), "-O1", "-o", name, data+"check.f90", data+name+".f90")
		bothWays(t, name, func(t *testing.T, environment []string) {
			for _, ranks := range []int{2, 3} {
				launch(t, environment, ranks, "./"+name).passes(t, ranks)
			}
		})
	}
}

// The programs have the other library's mpif.h, and are linked to it.
func TestFortranProgramsOfOtherABIs(t *testing.T) {
	built.Needs(t, "gfortran")
	for peer, library := range map[string]string{"mpich5": "-lmpifort", "ompi5": "-lmpi_mpifh"} {
		t.Run(peer, func(t *testing.T) {
			prefix := filepath.Join(mpich(t), "..", peer)
			data := inScratch(t)
			succeeds(t, nil, "gfortran", "-w", "-fallow-argument-mismatch", "-I"+prefix+"/include", data+"check.f90", data+"arguments.f90",
				"-L"+prefix+"/lib", "-Wl,--allow-shlib-undefined,-rpath,"+prefix+"/lib", library, "-lmpi")
			launch(t, nil, 3, "./a.out").passes(t, 3)
		})
	}
}

func TestFortranKeywordsAreTheStandards(t *testing.T) {
	theirs, err := os.ReadFile(mpich(t) + "/include/mpi_proto.h")
	if err != nil {
		t.Fatal(err)
	}
	ours, err := os.ReadFile("fortran/include/mpi_generated.f90")
	if err != nil {
		t.Fatal(err)
	}
	keywords, name := map[string]string{}, regexp.MustCompile(`(\w+)(\[\w*\])*\s*(,|$)`)
	names := func(list string) (joined string) {
		for _, match := range name.FindAllStringSubmatch(list, -1) {
			if !strings.Contains(" argc argv ierror void ", " "+match[1]+" ") {
				joined += " " + strings.Replace(match[1], "indx", "index", 1)
			}
		}
		return joined
	}
	for _, match := range regexp.MustCompile(`(?m)^int (MPI_\w+)\(([^)]*)\)`).FindAllStringSubmatch(string(theirs), -1) {
		keywords[match[1]] = names(match[2])
	}
	keywords["MPI_Precv_init"] = strings.Replace(keywords["MPI_Precv_init"], "dest", "source", 1) // a slip in MPICH's header
	compared := 0
	for _, match := range regexp.MustCompile(`subroutine (MPI_\w+)_f08(?:ts)?\(([^)]*)\)`).FindAllStringSubmatch(string(ours), -1) {
		if want, ok := keywords[match[1]]; ok {
			if compared++; names(match[2]) != want {
				t.Errorf("%s has%s, want%s", match[1], names(match[2]), want)
			}
		}
	}
	if compared < 500 {
		t.Errorf("compared only %d routines", compared)
	}
}

func TestMpifortSaysThatItsCompilerIsMissing(t *testing.T) {
	execute(t, []string{"PATH=" + t.TempDir()}, installed(t, "bin/mpif90"), "x.f90").fails(t, 1, "install gfortran, or name another in WEFT_FC")
}

// movedTree returns a copy of the tree in another place.
func movedTree(t *testing.T) string {
	moved := t.TempDir()
	succeeds(t, nil, "cp", "-a", installed(t, "bin"), installed(t, "include"), installed(t, "lib"), moved)
	return moved
}

func TestModulesAreCompiledForAnotherGfortran(t *testing.T) {
	built.Needs(t, "gfortran")
	data, tree, cache := inScratch(t), movedTree(t), t.TempDir()
	for name, text := range map[string]string{"mpi.mod.gfortran": "9\n", "mpi_f08.mod": "of another version"} {
		if err := os.WriteFile(tree+"/include/"+name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	succeeds(t, []string{"XDG_CACHE_HOME=" + cache}, tree+"/bin/mpifort", data+"project/hello.f90")
	execute(t, nil, tree+"/bin/mpirun", "-n", "2", "./a.out").passes(t, 2)
}

func TestBuildSystemsFindAMovedTree(t *testing.T) {
	built.Needs(t, "gfortran")
	data, tree := inScratch(t), movedTree(t)
	for _, system := range []struct{ name, tools, script, programs string }{
		{"CMake", "cmake c++", `cmake -DMPI_HOME=$TREE -B . && make -j2`, "c cxx fortran"},
		{"Meson by pkg-config", "meson c++ pkg-config", `PKG_CONFIG_PATH=$TREE/lib/pkgconfig meson setup out && ninja -C out && cd out && cp c cxx fortran ..`, "c cxx fortran"},
		{"Meson by the wrappers", "meson c++", `PATH=$TREE/bin:$PATH meson setup -Dmethod=config-tool out && ninja -C out && cd out && cp c cxx fortran ..`, "c cxx fortran"},
		{"Autoconf", "autoconf", `autoconf && PATH=$TREE/bin:$PATH && ./configure CC=mpicc FC=mpif90 && make`, "c fortran"},
		{"pkg-config", "pkg-config", `export PKG_CONFIG_PATH=$TREE/lib/pkgconfig
			cc -o c hello.c $(pkg-config --cflags --libs mpi) && gfortran -o fortran hello.f90 $(pkg-config --cflags --libs mpi-fort)`, "c fortran"},
		{"the wrappers' queries", "", `$($TREE/bin/mpicc -show -o c hello.c) && gfortran -c hello.f90 $($TREE/bin/mpifort --showme:compile) &&
			$($TREE/bin/mpifort --showme:command) -o fortran hello.o $($TREE/bin/mpifort --showme:link)`, "c fortran"},
	} {
		t.Run(system.name, func(t *testing.T) {
			built.Needs(t, strings.Fields(system.tools)...)
			t.Chdir(t.TempDir())
			succeeds(t, []string{"TREE=" + tree}, "sh", "-ec", `cp "$0"project/* .; `+system.script, data)
			for program := range strings.FieldsSeq(system.programs) {
				if libraries := succeeds(t, nil, "ldd", program); !strings.Contains(libraries, tree) {
					t.Errorf("%s does not use the tree:\n%s", program, libraries)
				}
				execute(t, nil, tree+"/bin/mpirun", "-n", "2", "./"+program).passes(t, 2)
			}
		})
	}
}
