package place

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// maxCPUs is eight times what Linux can be built for.
const maxCPUs = 1 << 16

// List is a set of CPUs in ascending order, numbered as the kernel does.
type List []int

// ParseList reads the kernel's notation, such as 0-3,8.
func ParseList(text string) (List, error) {
	var list List
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, err1 := strconv.Atoi(strings.TrimSpace(from))
		last, err2 := strconv.Atoi(strings.TrimSpace(to))
		if err1 != nil || err2 != nil || first > last || last >= maxCPUs || len(list)+last-first >= maxCPUs {
			return nil, fmt.Errorf("%.40q is not a list of CPUs such as 0-3,8", text)
		}
		for cpu := first; cpu <= last; cpu++ {
			list = append(list, cpu)
		}
	}
	return list.tidy(), nil
}

func (l List) tidy() List {
	slices.Sort(l)
	return slices.Compact(l)
}

// Has reports whether cpu is in l.
func (l List) Has(cpu int) bool {
	_, found := slices.BinarySearch(l, cpu)
	return found
}

// Intersect returns the CPUs that are in both lists.
func (l List) Intersect(other List) List {
	return slices.DeleteFunc(slices.Clone(l), func(cpu int) bool { return !other.Has(cpu) })
}

func (l List) String() string {
	var parts []string
	for start := 0; start < len(l); {
		end := start
		for end+1 < len(l) && l[end+1] == l[end]+1 {
			end++
		}
		part := strconv.Itoa(l[start])
		if end > start {
			part += "-" + strconv.Itoa(l[end])
		}
		parts, start = append(parts, part), end+1
	}
	return strings.Join(parts, ",")
}

// Allowed returns the CPUs that the calling thread may run on.
func Allowed() (List, error) {
	mask := unix.NewCPUSet(maxCPUs)
	if err := unix.SchedGetaffinityDynamic(0, mask); err != nil {
		return nil, fmt.Errorf("cannot read the affinity mask: %w", err)
	}
	var list List
	for cpu, count := 0, mask.Count(); len(list) < count; cpu++ {
		if mask.IsSet(cpu) {
			list = append(list, cpu)
		}
	}
	return list, nil
}

// Confine binds the calling thread, and the processes that it starts, to l.
func (l List) Confine() error {
	mask := unix.NewCPUSet(l[len(l)-1] + 1)
	for _, cpu := range l {
		mask.Set(cpu)
	}
	if err := unix.SchedSetaffinityDynamic(0, mask); err != nil {
		return fmt.Errorf("cannot bind to CPUs %v: %w", l, err)
	}
	return nil
}
