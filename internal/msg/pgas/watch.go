package pgas

import (
	"errors"
	"fmt"

	"github.com/weft/weft/internal/sys"
)

// Comparison relates a variable to a value.
type Comparison uintptr

// The comparisons.
const (
	Equal Comparison = iota
	NotEqual
	Greater
	LessOrEqual
	Less
	GreaterOrEqual
)

// Quantity is how many variables must meet their condition, and what the result then is.
type Quantity uintptr

// The quantities.
const (
	All  Quantity = iota // 1 or 0
	Any                  // an index, or None
	Some                 // how many indices are stored
	One                  // the value that a single variable had
)

// None is the index of no variable.
const None = ^uint64(0)

// Watch is a condition on an array of this PE's integers.
type Watch struct {
	Quantity           Quantity
	Addr, Count, Width uintptr
	Signed             uintptr // 1 or 0
	Comparison         Comparison
	Value              uint64
	Values             uintptr // unless 0, one for each variable, in place of Value
	Excluded           uintptr // unless 0, 4 bytes for each variable, which count if they are not 0
	Indices            uintptr // for Some
}

// meets returns a variable, and whether it meets its condition. Hot.
func (w *Watch) meets(i uintptr) (uint64, bool) {
	seen, value := load(w.Addr+i*w.Width, w.Width), w.Value
	if w.Values != 0 {
		value = load(w.Values+i*w.Width, w.Width)
	}
	// At the top of a word and with the sign flipped, all compare as unsigned.
	shift, sign := (64-8*w.Width)&63, uint64(w.Signed)<<63
	return seen, Compare(seen<<shift^sign, w.Comparison, value<<shift^sign)
}

// Compare reports whether a relates so to b. Hot.
func Compare[T ~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64](a T, c Comparison, b T) bool {
	switch c {
	case Equal:
		return a == b
	case NotEqual:
		return a != b
	case Greater:
		return a > b
	case LessOrEqual:
		return a <= b
	case Less:
		return a < b
	default:
		return a >= b
	}
}

// scan looks at each variable once. It is done if a wait would be over. Hot.
func (p *PE) scan(w *Watch) (result uint64, done bool) {
	if w.Quantity == One {
		return w.meets(0)
	}
	var i uintptr
	if w.Quantity == Any && w.Count > 1 { // none may starve
		dice := sys.Add(&p.dice, 0x9e3779b9)
		i = uintptr(uint64((dice^dice>>15)*0x85ebca6b) * uint64(uint32(w.Count)) >> 32)
	}
	empty := true
	for left := w.Count; left > 0; left, i = left-1, i+1 {
		if i == w.Count {
			i = 0
		}
		if w.Excluded != 0 && *sys.At[int32](w.Excluded + 4*i) != 0 {
			continue
		}
		empty = false
		switch _, met := w.meets(i); {
		case !met && w.Quantity == All:
			return 0, false
		case met && w.Quantity == Any:
			return uint64(i), true
		case met && w.Quantity == Some:
			*sys.At[uintptr](w.Indices + 8*uintptr(result)) = i
			result++
		}
	}
	switch w.Quantity {
	case All:
		return 1, true
	case Any:
		return None, empty
	default:
		return result, empty || result > 0
	}
}

// sound reports whether a watch has no flaw. Hot.
func (p *PE) sound(w *Watch) bool {
	return w.Comparison <= GreaterOrEqual &&
		(w.Count == 0 || w.Addr&(w.Width-1) == 0 && p.Readable(w.Addr, Bytes(w.Count, w.Width)) && (w.Quantity != Some || w.Indices != 0))
}

func (p *PE) explainWatch(w *Watch) error {
	switch {
	case w.Comparison > GreaterOrEqual:
		return fmt.Errorf("%d is not a comparison", int(w.Comparison))
	case w.Quantity == Some && w.Indices == 0:
		return errors.New("the array of indices is a null pointer")
	case w.Addr&(w.Width-1) != 0:
		return errUnaligned(w.Addr, w.Width, p.me)
	}
	return p.errStray(w.Addr, Bytes(w.Count, w.Width), p.me)
}

// Wait waits until the condition holds, or returns at once if no variable counts.
func (p *PE) Wait(w *Watch) (result uint64, err error) {
	if !p.sound(w) {
		return 0, p.explainWatch(w)
	}
	done := false
	err = p.await(func() bool {
		result, done = p.scan(w)
		return done
	})
	return result, err
}

// Test looks once.
func (p *PE) Test(w *Watch) (uint64, error) {
	if !p.sound(w) {
		return 0, p.explainWatch(w)
	}
	result, done := p.scan(w)
	if done {
		return result, nil
	}
	return result, p.glance()
}
