package sm

// WronglyQuiet names a node that sweeps pass over although it has work, or is empty.
func (m *Manager) WronglyQuiet() string {
	for _, n := range m.nodes {
		if n.quiet && !m.isQuiet(n) {
			return n.String()
		}
	}
	return ""
}
