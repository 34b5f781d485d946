package symbols

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"slices"
	"sort"
	"strings"
)

// source is a file's DWARF, with the code that each compilation unit covers.
type source struct {
	data  *dwarf.Data
	spans []span
}

type span struct {
	start, end uint64
	unit       *unit
}

// unit is a compilation unit. All but its entry is read when first needed.
type unit struct {
	entry  *dwarf.Entry
	rows   []row
	files  []*dwarf.LineFile
	scopes []scope // outer before inner
}

type row struct {
	start, end uint64
	file       string
	line       int
}

// scope is a function, or a copy of one that is inlined.
type scope struct {
	entry  *dwarf.Entry
	ranges [][2]uint64
}

func readSource(file *elf.File) *source {
	data, err := file.DWARF()
	if err != nil {
		return nil
	}
	s := &source{data: data}
	for r := data.Reader(); ; r.SkipChildren() {
		entry, _ := r.Next() // a damaged unit ends the list
		if entry == nil {
			return s
		}
		u := &unit{entry: entry}
		ranges, _ := data.Ranges(entry)
		for _, r := range ranges {
			if r[0] != 0 { // the linker puts code that it discards at 0
				s.spans = append(s.spans, span{r[0], r[1], u})
			}
		}
	}
}

func (s *source) read(u *unit) {
	u.rows = []row{}
	if lines, _ := s.data.LineReader(u.entry); lines != nil {
		var last, next dwarf.LineEntry
		for discarded := false; lines.Next(&next) == nil; last = next {
			if last.File == nil || last.EndSequence {
				discarded = next.Address == 0
			} else if next.Address > last.Address && !discarded {
				u.rows = append(u.rows, row{last.Address, next.Address, last.File.Name, last.Line})
			}
		}
		u.files = lines.Files()
		slices.SortFunc(u.rows, func(a, b row) int { return cmp.Compare(a.start, b.start) })
	}
	r := s.data.Reader()
	r.Seek(u.entry.Offset)
	for {
		entry, _ := r.Next()
		if entry == nil || entry.Offset != u.entry.Offset && (entry.Tag == dwarf.TagCompileUnit || entry.Tag == dwarf.TagPartialUnit) {
			return
		}
		if entry.Tag == dwarf.TagSubprogram || entry.Tag == dwarf.TagInlinedSubroutine {
			if ranges, _ := s.data.Ranges(entry); len(ranges) > 0 && ranges[0][0] != 0 {
				u.scopes = append(u.scopes, scope{entry, ranges})
			}
		}
	}
}

// frames returns the functions at an address, innermost first.
func (s *source) frames(address uint64) (frames []Frame) {
	if s == nil {
		return nil
	}
	i := slices.IndexFunc(s.spans, func(s span) bool { return s.start <= address && address < s.end })
	if i < 0 {
		return nil
	}
	u := s.spans[i].unit
	if u.rows == nil {
		s.read(u)
	}
	var place Frame
	if i := sort.Search(len(u.rows), func(i int) bool { return u.rows[i].start > address }) - 1; i >= 0 && address < u.rows[i].end {
		place.File, place.Line = u.rows[i].file, u.rows[i].line
	}
	for _, scope := range slices.Backward(u.scopes) {
		if !slices.ContainsFunc(scope.ranges, func(r [2]uint64) bool { return r[0] <= address && address < r[1] }) {
			continue
		}
		place.Function = s.name(scope.entry)
		if frames = append(frames, place); scope.entry.Tag == dwarf.TagSubprogram {
			return frames
		}
		file, _ := scope.entry.Val(dwarf.AttrCallFile).(int64)
		line, _ := scope.entry.Val(dwarf.AttrCallLine).(int64)
		if place = (Frame{}); uint64(file) < uint64(len(u.files)) && u.files[file] != nil {
			place.File, place.Line = u.files[file].Name, int(line)
		}
	}
	return append(frames, place)
}

// name follows an entry to the declaration that has its name.
func (s *source) name(entry *dwarf.Entry) string {
	for hops := 0; entry != nil && hops < 8; hops++ {
		// In C++ only the mangled name says which class a method is of.
		if mangled, _ := entry.Val(dwarf.AttrLinkageName).(string); strings.HasPrefix(mangled, "_Z") {
			return readable(mangled)
		} else if name, ok := entry.Val(dwarf.AttrName).(string); ok {
			return name
		}
		origin, ok := cmp.Or(entry.Val(dwarf.AttrAbstractOrigin), entry.Val(dwarf.AttrSpecification)).(dwarf.Offset)
		if !ok {
			break
		}
		r := s.data.Reader()
		r.Seek(origin)
		entry, _ = r.Next()
	}
	return ""
}
