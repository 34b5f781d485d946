package place

import (
	"fmt"
	"io/fs"
	"strings"
)

// Unit is a kind of part of a machine.
type Unit string

// The units, from small to large.
const (
	Thread  Unit = "hwthread"
	Core    Unit = "core"
	L2Cache Unit = "l2cache"
	L3Cache Unit = "l3cache"
	NUMA    Unit = "numa"
	Socket  Unit = "socket"
	Node    Unit = "node"
)

// Machine is the part of a host that a job may use. It reads only as much of
// sysfs as a placement asks for, since there are several files for each CPU.
type Machine struct {
	Allowed List
	root    fs.FS
	parts   map[Unit]*partition
	quota   int
}

// partition divides the allowed CPUs among the units of one kind.
type partition struct {
	groups []List      // ordered by their first CPU
	index  map[int]int // of each CPU's group
}

func (p *partition) around(cpu int) List { return p.groups[p.index[cpu]] }

// NewMachine returns the allowed CPUs of the host whose sys and proc are in root.
func NewMachine(root fs.FS, allowed List) *Machine {
	return &Machine{Allowed: allowed, root: root, parts: map[Unit]*partition{}}
}

// Count returns how many units have an allowed CPU.
func (m *Machine) Count(unit Unit) int { return len(m.partition(unit).groups) }

func (m *Machine) partition(unit Unit) *partition {
	if p := m.parts[unit]; p != nil {
		return p
	}
	p := &partition{index: map[int]int{}}
	for _, cpu := range m.Allowed {
		if _, seen := p.index[cpu]; seen {
			continue
		}
		var group List
		for _, sibling := range append(m.siblings(unit, cpu).Intersect(m.Allowed), cpu).tidy() {
			if _, seen := p.index[sibling]; !seen {
				p.index[sibling] = len(p.groups)
				group = append(group, sibling)
			}
		}
		p.groups = append(p.groups, group)
	}
	m.parts[unit] = p
	return p
}

// siblings returns the CPUs that share a unit with cpu. Where sysfs does not
// tell, as in some containers, each CPU is a core and all share the rest.
func (m *Machine) siblings(unit Unit, cpu int) List {
	dir := fmt.Sprintf("sys/devices/system/cpu/cpu%d/", cpu)
	var list List
	switch unit {
	case Thread:
		return nil
	case Core:
		return m.list(dir + "topology/thread_siblings_list")
	case Socket:
		list = m.list(dir + "topology/core_siblings_list")
	case NUMA:
		for _, node := range m.list("sys/devices/system/node/has_cpu") {
			if cpus := m.list(fmt.Sprintf("sys/devices/system/node/node%d/cpulist", node)); cpus.Has(cpu) {
				return cpus
			}
		}
	case L2Cache, L3Cache:
		levels, _ := fs.Glob(m.root, dir+"cache/index*/level") // fails only on a bad pattern
		for _, level := range levels {
			if "l"+m.read(level)+"cache" == string(unit) {
				list = m.list(strings.TrimSuffix(level, "level") + "shared_cpu_list")
			}
		}
	}
	if list == nil {
		return m.Allowed
	}
	return list
}

func (m *Machine) read(path string) string {
	data, _ := fs.ReadFile(m.root, path)
	return strings.TrimSpace(string(data))
}

func (m *Machine) list(path string) List {
	list, _ := ParseList(m.read(path))
	return list
}

// Within reports whether some CPUs all lie in one unit, and returns a number that
// tells that unit from the host's others of its kind.
func (m *Machine) Within(unit Unit, cpus List) (number int, within bool) {
	around := m.siblings(unit, cpus[0])
	if len(around) == 0 {
		around = cpus[:1]
	}
	return around[0], len(cpus.Intersect(around)) == len(cpus)
}

// Online returns all of the host's CPUs that are switched on.
func (m *Machine) Online() List { return m.list("sys/devices/system/cpu/online") }
