package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/test/debian"
)

// fortranDirectories are those for mpif.h, the module mpi and the module mpi_f08.
var fortranDirectories = slices.Concat(
	below("f77", fortranSubjects),
	below("f90", fortranSubjects+" f90types misc timer"),
	below("f08", fortranSubjects+" misc subarray timer"),
	below("errors", "f77/io f90/io"))

const fortranSubjects = "attr coll comm datatype ext info init io profile pt2pt rma spawn topo"

func below(parent, names string) (dirs []string) {
	for name := range strings.FieldsSeq(names) {
		dirs = append(dirs, parent+"/"+name)
	}
	return dirs
}

// bindingOf returns f77, f90 or f08 for a program or directory, or nothing if it is C's.
func bindingOf(name string) string {
	first, _, _ := strings.Cut(strings.TrimPrefix(name, "errors/"), "/")
	if slices.Contains([]string{"f77", "f90", "f08"}, first) {
		return first
	}
	return ""
}

// fortranSettings stand for what the suite's configure script would find with gfortran.
var fortranSettings = strings.NewReplacer(
	"@F77_MPI_ADDRESS@", "integer*8", "@F77_MPI_OFFSET@", "integer*8",
	"@ALLOCMEMF@", "allocmemf 1", "@ALLOCMEMFC@", "allocmemf90 1")

// prepareFortran compiles a binding's helpers, and writes what the suite's own build would.
func (b builder) prepareFortran(ctx context.Context, binding string) error {
	if b.has(binding + "/mtest.o") {
		return nil
	}
	templates, err := filepath.Glob(b.suite + "/" + binding + "/*/*.h.in")
	if err != nil {
		return err
	}
	more, _ := filepath.Glob(b.suite + "/errors/" + binding + "/*/*.h.in")
	for _, template := range append(templates, more...) {
		text, err := os.ReadFile(template)
		if err != nil {
			return err
		}
		name := strings.TrimSuffix(strings.TrimPrefix(template, b.suite), ".in")
		if err := os.WriteFile(b.work+name, []byte(fortranSettings.Replace(string(text))), 0o644); err != nil {
			return err
		}
	}
	if err := b.mergeFileTests(ctx, binding); err != nil {
		return err
	}
	helpers, _ := filepath.Glob(b.suite + "/util/mtest_" + binding + ".f*")
	return debian.Command(ctx, filepath.Join(b.work, binding), b.fortran, append(helpers, "-w", "-c", "-o", "mtest.o")...)
}

// mergeFileTests has the suite's script write the programs that read and write files.
// Those for the module mpi are those for mpif.h, with the one in place of the other.
func (b builder) mergeFileTests(ctx context.Context, binding string) error {
	dir, from := filepath.Join(b.work, binding, "io"), filepath.Join(b.suite, strings.Replace(binding, "f90", "f77", 1), "io")
	// The script's first line is for configure to fill in, so Perl must not look at it.
	err := debian.Command(ctx, dir, "perl", "-e", "do shift; die $@ if $@", b.suite+"/maint/testmerge.in", "-defn="+b.suite+"/maint/common.defn", from+"/ioharness.defn", from+"/ioharness.tlt")
	if err != nil || binding != "f90" {
		return err
	}
	sources, _ := filepath.Glob(dir + "/*f.f")
	for _, source := range sources {
		err := repairInto(strings.TrimSuffix(source, ".f")+"90.f", source, []repair{
			{`(?i)implicit none\s+include 'mpif.h'`, "use mpi\n      implicit none"},
		})
		if err != nil {
			return err
		}
	}
	return os.WriteFile(dir+"/iooffset.h", []byte("      integer(MPI_OFFSET_KIND) offset\n"), 0o644)
}

// fortranSources finds a program's files. Some are written by mergeFileTests, and some
// in C the suite copies from another binding.
func (b builder) fortranSources(program string) ([]string, error) {
	dir, name := filepath.Split(program)
	makefile, err := os.ReadFile(filepath.Join(b.suite, dir, "Makefile.am"))
	if err != nil {
		return nil, err
	}
	names := []string{name + ".f90", name + ".f"}
	setting := regexp.MustCompile(fmt.Sprintf(`(?m)^%s_SOURCES\s*=(.*)`, regexp.QuoteMeta(name)))
	if match := setting.FindSubmatch(makefile); match != nil {
		names = strings.Fields(string(match[1]))
	}
	var sources []string
	for _, name := range names {
		for _, pattern := range []string{b.suite + "/" + dir, b.work + "/" + dir, b.suite + "/f[79][70]/" + filepath.Base(dir) + "/"} {
			if found, _ := filepath.Glob(pattern + name); found != nil && (!strings.Contains(pattern, "[") || strings.HasSuffix(name, ".c")) {
				sources = append(sources, found[0])
				break
			}
		}
	}
	if sources == nil {
		return nil, fmt.Errorf("the suite has no source of %s", program)
	}
	return sources, nil
}

// buildFortran builds a program in a directory of its own, since the modules of several have one name.
func (b builder) buildFortran(ctx context.Context, program string) error {
	sources, err := b.fortranSources(program)
	if err != nil {
		return err
	}
	target := filepath.Join(b.work, program)
	private := target + ".build"
	if err := os.MkdirAll(private, 0o755); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(private) }()
	var inputs []string
	for _, source := range sources {
		copied := filepath.Join(private, filepath.Base(source))
		if list := repairs[program]; list != nil && source == sources[len(sources)-1] {
			if err := repairInto(copied, source, list); err != nil {
				return err
			}
			source = copied
		}
		if strings.HasSuffix(source, ".c") {
			// Some include their configuration from two directories up.
			if err := b.compile(ctx, "-DF77_NAME_LOWER_USCORE", "-I"+filepath.Dir(target), "-c", source, "-o", copied+".o"); err != nil {
				return err
			}
			source = copied + ".o"
		}
		inputs = append(inputs, source)
	}
	helpers := filepath.Join(b.work, bindingOf(program))
	flags := []string{"-w", "-fcray-pointer", "-I" + filepath.Dir(target), "-I" + helpers, "-I" + helpers + "/attr", "-o", target}
	return debian.Command(ctx, private, b.fortran, slices.Concat(flags, inputs, []string{helpers + "/mtest.o", b.work + "/helpers.a", "-pthread"})...)
}

// quickFortran are the programs of the quick part. Compiling takes most of a Fortran test's
// time, so it has only some of those that reach what the binding does differently from C.
var quickFortran = regexp.MustCompile(`^(f77/(attr/attrmpi1|coll/vw_inplace|comm/commerr|datatype/bottom|ext/c2f2c|info/infotest|io/fileerr|pt2pt/greq|spawn/spawnmult|topo/dgraph_unwgt)f` +
	`|f90/(attr/attrlang|coll/uallreduce|ext/allocmem|info/infogetstr|profile/profile1|pt2pt/(isend|statuses)|rma/baseattrwin)f90` +
	`|f08/((attr/commattr|coll/nonblocking_inp|pt2pt/mprobe|rma/winacc)f08|(profile/profile1|spawn/spawnargv)f90|subarray/test(8|14)))$`)
