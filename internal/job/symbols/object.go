package symbols

import (
	"bytes"
	"cmp"
	"debug/elf"
	"debug/gosym"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/ianlancetaylor/demangle"

	"github.com/weft/weft/internal/msg/trail"
)

// object is an executable or a shared library. Its parts are read when first needed.
type object struct {
	file *elf.File
	ours bool // it is one of Weft's C libraries
	seen map[uint64][]Frame

	debug     func() *elf.File // the file itself, or the one that its debugging sections were moved to
	functions func() []elf.Symbol
	source    func() *source
	goTable   func() *gosym.Table
	rules     func() []description
}

// lazily is sync.OnceValue for a part of a file. Go's readers may panic on a damaged one,
// which then has no such part.
func lazily[T any](read func() T) func() T {
	return sync.OnceValue(func() (part T) {
		defer func() { _ = recover() }()
		return read()
	})
}

func openObject(name string) *object {
	return lazily(func() *object {
		file, err := elf.Open(name)
		if err != nil {
			return nil
		}
		o := &object{file: file, seen: map[uint64][]Frame{}}
		o.debug = lazily(func() *elf.File { return o.findDebugFile(name) })
		o.functions, o.goTable, o.rules = lazily(o.readFunctions), lazily(o.readGoTable), lazily(o.readDescriptions)
		o.source = lazily(func() *source { return readSource(o.debug()) })
		dynamic, _ := file.DynamicSymbols() // a static program has none
		o.ours = slices.ContainsFunc(dynamic, func(s elf.Symbol) bool { return s.Name == "weft_caller" || s.Name == "weft_core_call" })
		return o
	})()
}

func (o *object) section(name string) []byte {
	if s := o.file.Section(name); s != nil {
		data, _ := s.Data() // what cannot be read is as good as missing
		return data
	}
	return nil
}

const debugRoot = "/usr/lib/debug"

// findDebugFile looks where gdb does: by build ID, and by the name in .gnu_debuglink.
func (o *object) findDebugFile(name string) *elf.File {
	if o.file.Section(".debug_info") != nil {
		return o.file
	}
	const idSection, idStart = ".note.gnu.build-id", 16
	var candidates []string
	note := o.section(idSection)
	if len(note) > idStart+1 {
		candidates = append(candidates, fmt.Sprintf("%s/.build-id/%02x/%x.debug", debugRoot, note[idStart], note[idStart+1:]))
	}
	if link, _, ok := bytes.Cut(o.section(".gnu_debuglink"), []byte{0}); ok {
		for _, dir := range []string{filepath.Dir(name), filepath.Dir(name) + "/.debug", debugRoot + filepath.Dir(name)} {
			candidates = append(candidates, filepath.Join(dir, string(link)))
		}
	}
	for _, candidate := range candidates {
		if file, err := elf.Open(candidate); err == nil {
			if bytes.Equal((&object{file: file}).section(idSection), note) {
				return file
			}
			_ = file.Close() // only read
		}
	}
	return o.file
}

// address returns where the linker put the byte at an offset in the file.
func (o *object) address(offset uint64) uint64 {
	for _, p := range o.file.Progs {
		if p.Type == elf.PT_LOAD && offset-p.Off < p.Filesz {
			return offset - p.Off + p.Vaddr
		}
	}
	return offset
}

func (o *object) readFunctions() []elf.Symbol {
	all, _ := o.debug().Symbols() // a stripped file has none
	dynamic, _ := o.file.DynamicSymbols()
	all = slices.DeleteFunc(append(all, dynamic...), func(s elf.Symbol) bool { return elf.ST_TYPE(s.Info) != elf.STT_FUNC || s.Size == 0 })
	// Of a function's aliases, the shortest is what a program calls it.
	slices.SortFunc(all, func(a, b elf.Symbol) int {
		return cmp.Or(cmp.Compare(a.Value, b.Value), cmp.Compare(len(a.Name), len(b.Name)))
	})
	return slices.CompactFunc(all, func(a, b elf.Symbol) bool { return a.Value == b.Value })
}

func (o *object) symbolAt(address uint64) string {
	all := o.functions()
	if i := sort.Search(len(all), func(i int) bool { return all[i].Value > address }) - 1; i >= 0 && address-all[i].Value < all[i].Size {
		return readable(all[i].Name)
	}
	return ""
}

var moduleProcedure = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^__(\w+)_MOD_(\w+)$`) })

// readable undoes what compilers of C++ and Fortran do to names.
func readable(symbol string) string {
	symbol, _, _ = strings.Cut(symbol, "@")
	symbol = demangle.Filter(symbol, demangle.NoParams, demangle.NoTemplateParams, demangle.NoClones)
	return moduleProcedure().ReplaceAllString(symbol, "$1::$2")
}

// readGoTable reads what even a stripped Go program has.
func (o *object) readGoTable() *gosym.Table {
	lines := o.section(".gopclntab")
	if lines == nil {
		return nil
	}
	// With a C linker, Go's code is not first in its section.
	start := o.file.Section(".text").Addr
	all, _ := o.debug().Symbols()
	if i := slices.IndexFunc(all, func(s elf.Symbol) bool { return s.Name == "runtime.text" }); i >= 0 {
		start = all[i].Value
	} else if module := o.section(".go.module"); module != nil {
		const textField = 22 * 8 // of runtime.moduledata
		start = cmp.Or(o.file.ByteOrder.Uint64(module[textField:]), start)
	}
	table, _ := gosym.NewTable(nil, gosym.NewLineTable(lines, start)) // then there are no names
	return table
}

func (o *object) frames(address uint64) []Frame {
	if frames, ok := o.seen[address]; ok {
		return frames
	}
	var frames []Frame
	if !o.ours {
		frames = lazily(func() []Frame { return o.source().frames(address) })()
	}
	if len(frames) == 0 {
		frames = []Frame{{}}
	}
	outer := &frames[len(frames)-1]
	var inGo *gosym.Func
	if !o.ours && o.goTable() != nil {
		inGo = o.goTable().PCToFunc(address)
	}
	if outer.Function == "" && inGo != nil {
		outer.Function = inGo.Name
		outer.File, outer.Line, _ = o.goTable().PCToLine(address)
	} else if outer.Function == "" {
		outer.Function = o.symbolAt(address)
	}
	for i := range frames {
		if f := &frames[i]; inGo != nil {
			f.Ours, f.Function = inOurModule(f.Function), trail.NameInGo(f.Function)
		} else {
			f.Ours = o.ours
		}
	}
	o.seen[address] = frames
	return frames
}
