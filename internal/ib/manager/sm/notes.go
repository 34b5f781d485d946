package sm

import (
	"fmt"
	"log/slog"
	"maps"
	"time"
)

// Note is a line for the log.
type Note struct {
	Level slog.Level
	Text  string
	Attrs []slog.Attr // what the text is about, for programs
}

// topic names the kind of a note in a structured log.
type topic string

const (
	aboutSweep    topic = "sweep"
	aboutUp       topic = "subnet_up"
	aboutLink     topic = "link"
	aboutLeftOut  topic = "left_out"
	aboutDevice   topic = "device"
	aboutAddress  topic = "address"
	aboutRouting  topic = "routing"
	aboutTrap     topic = "trap"
	aboutRole     topic = "role"
	aboutManager  topic = "other_manager"
	aboutStranger topic = "unknown_manager"
)

func (m *Manager) notef(level slog.Level, about topic, format string, args ...any) {
	m.note(level, about, fmt.Sprintf(format, args...), args)
}

// warnf logs a lasting condition once, however many sweeps come across it. One
// that has not been met for a while is forgotten.
func (m *Manager) warnf(about topic, format string, args ...any) string {
	return m.oncef(slog.LevelWarn, about, format, args...)
}

func (m *Manager) oncef(level slog.Level, about topic, format string, args ...any) string {
	const remembered, memory = 1 << 16, 10 * time.Minute
	if m.now >= m.forgetAt && !m.opt.FirstRelease {
		maps.DeleteFunc(m.reported, func(_ string, met time.Duration) bool { return m.now-met > memory })
		m.forgetAt = m.now + time.Minute
	}
	text := fmt.Sprintf(format, args...)
	if _, known := m.reported[text]; !known {
		if len(m.reported) == remembered {
			clear(m.reported)
		}
		m.note(level, about, text, args)
	}
	m.reported[text] = m.now
	return text
}

// note turns the first two ports or nodes that the text names into attributes.
func (m *Manager) note(level slog.Level, about topic, text string, args []any) {
	attrs := []slog.Attr{slog.String("event", string(about))}
	prefixes := []string{"", "peer_"}
	for _, arg := range args {
		n, _ := arg.(*node)
		p, _ := arg.(*port)
		if p != nil {
			n = p.node
		}
		if n == nil || len(prefixes) == 0 {
			continue
		}
		attrs = append(attrs, slog.String(prefixes[0]+"node", n.desc), slog.String(prefixes[0]+"guid", fmt.Sprintf("%#016x", n.GUID)))
		if p != nil {
			attrs = append(attrs, slog.Int(prefixes[0]+"port", int(p.num)))
		}
		prefixes = prefixes[1:]
	}
	m.out.Notes = append(m.out.Notes, Note{level, text, attrs})
}
