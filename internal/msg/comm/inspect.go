package comm

import "github.com/weft/weft/internal/msg/engine"

// Inspect describes the buffer as a span, and reports whether Check would pass it. Hot.
func (b *Buffer) Inspect(s *engine.Span) bool { return b.inspect(s) == sound }

// Plain reports whether an address can be that of a buffer without gaps. Hot.
func Plain(addr uintptr) bool { return addr >= lowestAddress }
