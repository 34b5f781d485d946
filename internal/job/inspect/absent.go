package inspect

import "slices"

type member struct {
	*Look
	Progress
}

// absence is a collective, by how many of its kind the ranks that wait in it have begun.
type absence struct {
	comm  int
	kind  Kind
	begun int
}

type absentees struct {
	names string
	first Who
}

func (p *Progress) begun(kind Kind) int {
	if kind == Collective {
		return p.Blocking
	}
	return p.Nonblocking
}

// absentees returns the ranks that hold up a collective in which l waits.
func (g *graph) absentees(l *Look, op *Op) absentees {
	at := slices.IndexFunc(l.Comms, func(p Progress) bool { return p.Key == op.Comm.Key })
	if at < 0 {
		return absentees{}
	}
	key := absence{op.Comm.Key, op.Kind, l.Comms[at].begun(op.Kind)}
	if a, known := g.absent[key]; known {
		return a
	}
	// A rank that has begun as many may have finished this one. But some, such as the
	// last barrier, are not counted, and then those that wait elsewhere are the best guess.
	var behind, elsewhere []Who
	for _, m := range g.members[key.comm] {
		if m.begun(op.Kind) < key.begun {
			behind = append(behind, m.Who)
		} else if m.begun(op.Kind) == key.begun && !m.waitsIn(op) {
			elsewhere = append(elsewhere, m.Who)
		}
	}
	if behind == nil {
		behind = elsewhere
	}
	if g.absent[key] = (absentees{}); behind != nil {
		g.absent[key] = absentees{g.Name(behind), behind[0]}
	}
	return g.absent[key]
}

func (l *Look) waitsIn(collective *Op) bool {
	return slices.ContainsFunc(l.Waits, func(w Wait) bool {
		return slices.ContainsFunc(w.Ops, func(op Op) bool { return op.Kind == collective.Kind && op.Comm.Key == collective.Comm.Key })
	})
}
