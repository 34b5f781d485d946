package place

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
