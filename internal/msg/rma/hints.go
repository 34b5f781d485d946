package rma

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/msg/info"
	"github.com/weft/weft/internal/sys"
)

const alignmentKey = "mpi_minimum_memory_alignment"

// Alignment returns the alignment that hints ask of allocated memory, or more.
func Alignment(hints *info.Info) (int64, error) {
	text, ok := hints.Get(alignmentKey)
	if !ok {
		return sys.CacheLine, nil
	}
	alignment, err := strconv.ParseUint(strings.TrimSpace(text), 10, 62)
	if err != nil || bits.OnesCount64(alignment) != 1 {
		return 0, errs.New(errs.InfoValue, "%s is %q, and not a power of two", alignmentKey, text)
	}
	return max(int64(alignment), sys.CacheLine), nil
}

// knownHints are the standard's. But for alloc_shared_noncontig they are promises
// that would save nothing, so they are only kept.
var knownHints = [...]struct {
	key, usual string
	valid      func(string) bool
}{
	{"no_locks", "false", isFlag},
	{"accumulate_ordering", "rar,raw,war,waw", isOrdering},
	{"accumulate_ops", "same_op_no_op", func(s string) bool { return s == "same_op" || s == "same_op_no_op" }},
	{"mpi_accumulate_granularity", "0", isSize},
	{"same_size", "false", isFlag},
	{"same_disp_unit", "false", isFlag},
	{"alloc_shared_noncontig", "false", isFlag},
}

func isFlag(s string) bool { return s == "true" || s == "false" }

func isSize(s string) bool {
	_, err := strconv.ParseUint(s, 10, 63)
	return err == nil
}

func isOrdering(s string) bool {
	return s == "none" || !slices.ContainsFunc(strings.Split(s, ","), func(order string) bool {
		return !slices.Contains([]string{"rar", "raw", "war", "waw"}, strings.TrimSpace(order))
	})
}

// SetHints takes the hints that it knows from an info object, which may be nil.
func (w *Window) SetHints(hints *info.Info) {
	for _, h := range knownHints {
		if value, ok := hints.Get(h.key); ok && h.valid(strings.TrimSpace(value)) {
			_ = w.hints.Set(h.key, strings.TrimSpace(value)) // both came from an Info
		}
	}
}

// Hints returns the hints in use, with their defaults.
func (w *Window) Hints() *info.Info {
	hints := new(info.Info)
	for _, h := range knownHints {
		value, ok := w.hints.Get(h.key)
		if !ok {
			value = h.usual
		}
		_ = hints.Set(h.key, value) // both are short and not empty
	}
	if w.flavor == Allocated || w.flavor == Shared {
		_ = hints.Set(alignmentKey, strconv.FormatInt(w.alignment, 10))
	}
	return hints
}
