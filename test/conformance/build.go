package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/weft/weft/test/debian"
)

// configuration stands for what the suite's configure script would find on Linux.
const configuration = `
#define HAVE_STDARG_H 1
#define HAVE_STDINT_H 1
#define HAVE_STDLIB_H 1
#define HAVE_STRING_H 1
#define HAVE_STRINGS_H 1
#define HAVE_LIMITS_H 1
#define HAVE_MEMORY_H 1
#define HAVE_UNISTD_H 1
#define HAVE_SYS_RESOURCE_H 1
#define HAVE_SYS_TIME_H 1
#define HAVE_SYS_TYPES_H 1
#define STDC_HEADERS 1
#define THREAD_PACKAGE_NAME THREAD_PACKAGE_POSIX
#define HAVE_PTHREAD_BARRIER_INIT 1
#define HAVE_MPI_INIT_THREAD 1
#define HAVE_MPI_WIN_CREATE 1
#define HAVE_GETRUSAGE 1
#define HAVE_STRDUP 1
#define HAVE_USLEEP 1
#define HAVE__BOOL 1
#define HAVE_LONG_LONG 1
#define HAVE_LONG_LONG_INT 1
#define HAVE_LONG_DOUBLE 1
#define HAVE_FLOAT__COMPLEX 1
#define HAVE_DOUBLE__COMPLEX 1
#define HAVE_LONG_DOUBLE__COMPLEX 1
#define USE_LONG_DOUBLE_COMPLEX 1
#define HAVE_FORTRAN_BINDING 1
#define HAVE_MPI_INTEGER16 1
#define SIZEOF_SHORT 2
#define SIZEOF_INT 4
#define SIZEOF_LONG 8
#define SIZEOF_LONG_LONG 8
#define SIZEOF_VOID_P 8
#define SIZEOF_MPI_OFFSET 8
`

// enabled turns on tests that are otherwise empty for any library but MPICH.
const enabled = `
#define TEST_HINDEXED_BLOCK 1
#define TEST_NEIGHB_COLL 1
`

// builder compiles programs of the suite into work.
type builder struct{ suite, work, compiler, fortran string }

func (b builder) compile(ctx context.Context, args ...string) error {
	flags := []string{"-w", "-pthread", "-I" + b.work, "-I" + b.suite + "/include", "-I" + b.suite + "/dtpools/include"}
	return debian.Command(ctx, b.work, b.compiler, append(flags, args...)...)
}

// build returns the error of each program that could not be built.
func (b builder) build(ctx context.Context, tests []test) (map[string]error, error) {
	if err := b.buildHelpers(ctx); err != nil {
		return nil, err
	}
	var mu sync.Mutex
	failures := map[string]error{}
	var programs []string
	for _, t := range tests {
		programs = append(programs, t.program)
	}
	bindings := slices.DeleteFunc([]string{"f77", "f90", "f08"}, func(binding string) bool {
		return !slices.ContainsFunc(programs, func(program string) bool { return bindingOf(program) == binding })
	})
	if err := inParallel(bindings, func(binding string) error { return b.prepareFortran(ctx, binding) }); err != nil {
		return nil, err
	}
	err := inParallel(slices.Compact(slices.Sorted(slices.Values(programs))), func(program string) error {
		if b.has(program) && repairs[program] == nil {
			return nil
		}
		var failure error
		if bindingOf(program) != "" {
			failure = b.buildFortran(ctx, program)
		} else if args, err := b.recipe(program); err != nil {
			return err
		} else {
			failure = b.compile(ctx, append(args, "-O1", "-o", program, "helpers.a", "-lm", "-Wl,--gc-sections")...)
		}
		mu.Lock()
		defer mu.Unlock()
		failures[program] = failure
		return ctx.Err()
	})
	return failures, err
}

func inParallel(items []string, do func(string) error) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	return group.Wait()
}

func (b builder) has(name string) bool {
	_, err := os.Stat(filepath.Join(b.work, name))
	return err == nil
}

func (b builder) buildHelpers(ctx context.Context) error {
	if b.has("helpers.a") {
		return nil
	}
	for _, name := range []string{"mpitestconf.h", "dtpoolsconf.h"} {
		if err := os.WriteFile(filepath.Join(b.work, name), []byte(configuration+enabled), 0o644); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(b.work+"/include", 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(b.work+"/include/mpitestconf.h", []byte(configuration), 0o644); err != nil {
		return err
	}
	sources, err := filepath.Glob(b.suite + "/dtpools/src/*.c")
	if err != nil {
		return err
	}
	for _, name := range []string{"mtest", "mtest_common", "mtest_thread", "dtypes"} {
		sources = append(sources, b.suite+"/util/"+name+".c")
	}
	// The pools include "../dtpoolsconf.h", and use two names that MPI 3.0 removed.
	flags := []string{"-O2", "-c", "-ffunction-sections", "-I" + directories[0], "-DMPI_Type_hvector=MPI_Type_create_hvector", "-DMPI_Type_hindexed=MPI_Type_create_hindexed"}
	if err := inParallel(sources, func(source string) error { return b.compile(ctx, append(slices.Clip(flags), source)...) }); err != nil {
		return err
	}
	objects, err := filepath.Glob(b.work + "/*.o")
	if err != nil {
		return err
	}
	return debian.Command(ctx, b.work, "ar", append([]string{"rcs", "helpers.a"}, objects...)...)
}

// recipe returns a program's sources and definitions, as its Makefile.am has them.
func (b builder) recipe(program string) ([]string, error) {
	dir, name := filepath.Split(filepath.Join(b.suite, program))
	makefile, err := os.ReadFile(dir + "Makefile.am")
	if err != nil {
		return nil, err
	}
	var sources, definitions []string
	setting := regexp.MustCompile(fmt.Sprintf(`(?m)^%s_(?:SOURCES|CPPFLAGS)\s*=(.*)`, regexp.QuoteMeta(name)))
	for _, match := range setting.FindAllStringSubmatch(strings.ReplaceAll(string(makefile), "\\\n", " "), -1) {
		for word := range strings.FieldsSeq(match[1]) {
			if strings.HasSuffix(word, ".c") {
				sources = append(sources, dir+word)
			} else if strings.HasPrefix(word, "-D") {
				definitions = append(definitions, word)
			}
		}
	}
	if strings.HasPrefix(program, "threads/") {
		definitions = append(definitions, "-DMTEST_USE_THREAD")
	}
	if sources == nil {
		sources = []string{dir + name + ".c"}
	}
	if list := repairs[program]; list != nil {
		copied := filepath.Join(b.work, program+".c")
		last := len(sources) - 1 // those before it are shared helpers
		return slices.Concat(definitions, []string{"-I" + dir, copied}, sources[:last]), repairInto(copied, sources[last], list)
	}
	return append(definitions, sources...), nil
}
