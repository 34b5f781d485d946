package guard

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"sort"
)

// Program is an executable or a shared library, with its symbols and debugging data.
type Program struct {
	functions []*function // by address
	byName    map[string]*function
	// pointers holds the words that the loader fills in, by their address.
	pointers map[uint64]uint64
	debug    *dwarf.Data
}

type function struct {
	name  string
	start uint64
	code  []byte
}

var importPaths = regexp.MustCompile(`[\w.-]+/`)

func (f *function) shortName() string { return importPaths.ReplaceAllString(f.name, "") }

func (f *function) holds(address uint64) bool { return address-f.start < uint64(len(f.code)) }

// Open reads a position-independent ELF file.
func Open(name string) (*Program, error) {
	file, err := elf.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	section := file.Section(".text")
	if file.Machine != elf.EM_X86_64 || section == nil {
		return nil, fmt.Errorf("%s has no code for amd64", name)
	}
	p := &Program{byName: map[string]*function{}, pointers: map[uint64]uint64{}}
	text, textErr := section.Data()
	symbols, symbolErr := file.Symbols()
	p.debug, err = file.DWARF()
	if err = errors.Join(textErr, symbolErr, err, p.readPointers(file)); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for _, s := range symbols {
		if at := s.Value - section.Addr; elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Size > 0 && at < section.Size {
			f := &function{s.Name, s.Value, text[at : at+s.Size]}
			p.functions, p.byName[s.Name] = append(p.functions, f), f
		}
	}
	slices.SortFunc(p.functions, func(a, b *function) int { return cmp.Compare(a.start, b.start) })
	return p, nil
}

func (p *Program) readPointers(file *elf.File) error {
	for _, section := range file.Sections {
		if section.Type != elf.SHT_RELA { //nolint:misspell // relocations with addends
			continue
		}
		relocations := make([]elf.Rela64, section.Size/uint64(binary.Size(elf.Rela64{})))
		if err := binary.Read(section.Open(), file.ByteOrder, relocations); err != nil {
			return err
		}
		for _, r := range relocations {
			if elf.R_X86_64(elf.R_TYPE64(r.Info)) == elf.R_X86_64_RELATIVE {
				p.pointers[r.Off] = uint64(r.Addend)
			}
		}
	}
	return nil
}

// functionAt returns the function whose code holds an address, or nil.
func (p *Program) functionAt(address uint64) *function {
	i := sort.Search(len(p.functions), func(i int) bool { return p.functions[i].start > address })
	if i == 0 || !p.functions[i-1].holds(address) {
		return nil
	}
	return p.functions[i-1]
}

// position names the source line of an instruction.
func (p *Program) position(address uint64) string {
	var line dwarf.LineEntry
	if unit, err := p.debug.Reader().SeekPC(address); err == nil {
		if lines, err := p.debug.LineReader(unit); err == nil && lines != nil && lines.SeekPC(address, &line) == nil {
			dir, file := path.Split(line.File.Name)
			return fmt.Sprintf("%s/%s:%d", path.Base(dir), file, line.Line)
		}
	}
	return fmt.Sprintf("%#x", address)
}

// FieldOffset returns where a field lies in one of the program's structures.
func (p *Program) FieldOffset(structure, field string) (int64, error) {
	for entries := p.debug.Reader(); ; {
		entry, err := entries.Next()
		if entry == nil {
			return 0, cmp.Or(err, fmt.Errorf("the program has no field %s.%s", structure, field))
		}
		if entry.Tag != dwarf.TagStructType || entry.Val(dwarf.AttrName) != structure {
			continue
		}
		layout, err := p.debug.Type(entry.Offset)
		if err != nil {
			return 0, err
		}
		for _, f := range layout.(*dwarf.StructType).Field {
			if f.Name == field {
				return f.ByteOffset, nil
			}
		}
	}
}
