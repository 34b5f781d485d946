package trail

import (
	"os"
	"strconv"
	"strings"
)

// Mapping is a stretch of a process's memory.
type Mapping struct {
	Start, End, Offset uint64
	Inode              uint64
	Access             string // such as "r-xp"
	Path               string // or a label such as "[stack]", or empty
}

// Mappings are in the order of their addresses.
type Mappings []Mapping

// ReadMappings returns those of a process, which may be "self". One that has ended has none.
func ReadMappings(process string) Mappings {
	text, _ := os.ReadFile("/proc/" + process + "/maps")
	return ParseMappings(string(text))
}

// ParseMappings reads the text of /proc/PID/maps, and skips lines that are torn.
func ParseMappings(text string) (all Mappings) {
	for line := range strings.Lines(text) {
		line, whole := strings.CutSuffix(line, "\n")
		fields := strings.SplitN(line, " ", 6)
		if len(fields) < 5 || len(fields[1]) != 4 {
			continue
		}
		number := func(text string, base int) uint64 {
			n, err := strconv.ParseUint(text, base, 64)
			whole = whole && err == nil
			return n
		}
		start, end, _ := strings.Cut(fields[0], "-")
		m := Mapping{number(start, 16), number(end, 16), number(fields[2], 16), number(fields[4], 10), fields[1], ""}
		if len(fields) == 6 {
			m.Path = strings.TrimSuffix(strings.TrimLeft(fields[5], " "), " (deleted)")
		}
		if whole {
			all = append(all, m)
		}
	}
	return all
}

// Find returns the mapping that holds an address, or nil.
func (all Mappings) Find(address uint64) *Mapping {
	for i := range all {
		if m := &all[i]; m.Start <= address && address < m.End {
			return m
		}
	}
	return nil
}

// IsCode reports whether there is a mapping, and it may be executed.
func (m *Mapping) IsCode() bool { return m != nil && m.Access[2] == 'x' }
