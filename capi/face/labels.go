package face

import "sync/atomic"

// label is an object's name, which threads may set and get at once.
type label struct{ text atomic.Pointer[string] }

func (l *label) set(name string) { l.text.Store(&name) }

// write stores the name, or if none was set the name of a predefined handle.
func (l *label) write(space textSpace, h handle) int {
	if name := l.text.Load(); name != nil {
		return space.write(*name, int(dialect.objectName))
	}
	return space.write(h.name(), int(dialect.objectName))
}

// Name is what the program has called the communicator, for reports.
func (m *communicator) Name() string {
	if name := m.label.text.Load(); name != nil {
		return *name
	}
	return ""
}
