package comm

import "github.com/weft/weft/internal/msg/info"

// assertions are the standard's promises that a program can make about a
// communicator. Matching costs the same without them, so they are only kept.
var assertions = [...]string{
	"mpi_assert_no_any_tag",
	"mpi_assert_no_any_source",
	"mpi_assert_exact_length",
	"mpi_assert_allow_overtaking",
	"mpi_assert_strict_persistent_collective_ordering",
}

// SetHints takes the hints that it knows from an info object, which may be nil.
func (c *Comm) SetHints(hints *info.Info) {
	c.engine.Lock()
	defer c.engine.Unlock()
	for _, key := range assertions {
		if value, _ := hints.Get(key); value == "true" || value == "false" {
			c.hints = c.hints.Clone()
			_ = c.hints.Set(key, value) // both are short and not empty
		}
	}
}

// Hints returns the hints in use, with their defaults.
func (c *Comm) Hints() *info.Info {
	c.engine.Lock()
	defer c.engine.Unlock()
	hints := new(info.Info)
	for _, key := range assertions {
		value, ok := c.hints.Get(key)
		if !ok {
			value = "false"
		}
		_ = hints.Set(key, value) // both are short and not empty
	}
	return hints
}
