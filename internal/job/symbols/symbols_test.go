package symbols

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/weft/weft/internal/msg/trail"
)

func run(t *testing.T, dir string, words ...string) {
	t.Helper()
	if _, err := exec.LookPath(words[0]); err != nil {
		t.Skip(err)
	}
	command := exec.Command(words[0], words[1:]...)
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", words, err, output)
	}
}

func TestLibraryWithItsDebuggingSectionsMovedAway(t *testing.T) {
	dir := t.TempDir()
	library := filepath.Join(dir, "libtwice.so")
	if err := os.WriteFile(dir+"/twice.c", []byte("\n\nint twice(int n) { return 2 * n; }\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	run(t, dir, "cc", "-g", "-shared", "-fPIC", "-o", library, "twice.c")
	file, err := elf.Open(library)
	if err != nil {
		t.Fatal(err)
	}
	all, _ := file.DynamicSymbols()
	address, text := all[slices.IndexFunc(all, func(s elf.Symbol) bool { return s.Name == "twice" })].Value, file.Section(".text")
	offset := address - text.Addr + text.Offset
	expect := func(inode uint64, want string) {
		t.Helper()
		const base = 1 << 40
		mappings := trail.Mappings{{Start: base, End: 2 * base, Inode: inode, Access: "r-xp", Path: library}}
		if got := new(Table).Frames(mappings, base+offset)[0].String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	expect(0, "twice (twice.c:3)")
	expect(1, fmt.Sprintf("libtwice.so+%#x", offset)) // another file was mapped
	if got := new(Table).Expand(fmt.Sprintf("at {%s+%#x}, {/no/such+0x10}", library, offset)); got != "at twice.c:3, such+0x10" {
		t.Errorf("got %q", got)
	}
	run(t, dir, "objcopy", "--only-keep-debug", library, "twice.debug")
	run(t, dir, "objcopy", "--strip-all", library)
	expect(0, fmt.Sprintf("twice (libtwice.so+%#x)", address))
	run(t, dir, "objcopy", "--add-gnu-debuglink=twice.debug", library)
	expect(0, "twice (twice.c:3)")
}

// A test binary has neither DWARF nor symbols.
func TestStrippedGoProgram(t *testing.T) {
	pc, file, line, _ := runtime.Caller(0)
	got := new(Table).Frames(trail.ReadMappings("self"), uint64(pc))[0]
	if got.Function != "symbols.TestStrippedGoProgram" || got.File != file || got.Line != line {
		t.Errorf("got %+v", got)
	}
}

func TestReadableNames(t *testing.T) {
	for symbol, want := range map[string]string{"_ZN4grid4Tile5relaxEi": "grid::Tile::relax", "__solver_MOD_relax": "solver::relax", "memcpy@GLIBC_2.14": "memcpy"} {
		if got := readable(symbol); got != want {
			t.Errorf("%s reads %q", symbol, got)
		}
	}
}

func FuzzGoroutines(f *testing.F) {
	const text = "goroutine 7 [chan receive, 2 minutes]:\nmain.(*T).f[...]({0x1, 0x2})\n\t/a b/m.go:12 +0x1d\ncreated by main.main in goroutine 1\n\t/m.go:3 +0x1\n"
	if got := fmt.Sprint(Goroutines(text)); got != "[{7 chan receive [main.T.f (m.go:12)]}]" {
		f.Errorf("got %s", got)
	}
	f.Add(text)
	f.Add("goroutine 1 [x]:\na]b[c()\n\t\n")
	f.Fuzz(func(_ *testing.T, text string) { Goroutines(text) })
}

func FuzzFrameInformation(f *testing.F) {
	f.Add([]byte("\x14\x00\x00\x00\x00\x00\x00\x00\x01zR\x00\x01\x78\x10\x01\x1b\x0c\x07\x08\x90\x01\x00\x00" +
		"\x14\x00\x00\x00\x1c\x00\x00\x00\x10\x00\x00\x00\x20\x00\x00\x00\x00\x41\x0e\x10\x86\x02\x0f\x00"))
	u := Unwinder{Word: func(address uint64) (uint64, bool) { return address, true }}
	f.Fuzz(func(_ *testing.T, data []byte) {
		for _, d := range readSection(data, 0x1000, false) {
			if rules, ok := d.rulesAt(d.end); ok && d.common.returnColumn < registerCount {
				u.follow(&recipe{rules: rules, common: d.common}, new(Cursor), new(Cursor))
			}
		}
	})
}
