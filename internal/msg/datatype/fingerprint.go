package datatype

import (
	"fmt"
	"math/bits"
	"runtime"
	"strings"
)

// Fingerprint is a hash of the signature of a stream's first bytes. Streams of one length
// have the same one if they hold the same kinds of value in the same order, whatever those
// are called: MPI_LONG is MPI_INT64_T, and a complex number is two real ones.
//
// It is 0 if any of the bytes are untyped, and so may stand for anything.
func (t *Type) Fingerprint(bytes int64) uint64 {
	defer runtime.KeepAlive(t)
	f := fingerprinter{whole: map[*Type]hash{}}
	if h := f.stream(t.period.Get(), bytes); !f.untyped {
		return h.value + 1
	}
	return 0
}

// hash is a polynomial over a symbol for each byte, with the power that moves another past it.
type hash struct{ value, shift uint64 }

const (
	hashPrime = 1<<61 - 1
	hashBase  = 0x1e3779b97f4a7c15
)

var emptyHash = hash{0, 1}

func mulMod(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return bits.Rem64(high, low, hashPrime)
}

func (h hash) then(next hash) hash {
	return hash{(mulMod(h.value, next.shift) + next.value) % hashPrime, mulMod(h.shift, next.shift)}
}

func (h hash) times(n int64) hash {
	all := emptyHash
	for ; n > 0; n, h = n/2, h.then(h) {
		if n%2 == 1 {
			all = all.then(h)
		}
	}
	return all
}

type fingerprinter struct {
	whole   map[*Type]hash
	untyped bool
}

// stream hashes the first bytes of a period's endless repetition.
func (f *fingerprinter) stream(period *Type, bytes int64) hash {
	switch {
	case bytes == 0 || period == nil:
		return emptyHash
	case period.termCount == 0:
		return hash{f.symbol(period), hashBase}.times(bytes)
	case bytes < period.size:
		return f.within(period, bytes)
	}
	one, known := f.whole[period]
	if !known {
		one = f.within(period, period.size)
		f.whole[period] = one
	}
	return one.times(bytes / period.size).then(f.within(period, bytes%period.size))
}

func (f *fingerprinter) within(period *Type, bytes int64) hash {
	h := emptyHash
	for i := 0; bytes > 0; i++ {
		term := period.terms()[i]
		n := min(bytes, term.count*term.period.Get().size)
		h, bytes = h.then(f.stream(term.period.Get(), n)), bytes-n
	}
	return h
}

func (f *fingerprinter) symbol(t *Type) uint64 {
	const logical, character = 1 << 8, 1 << 9
	switch s := t.scalar; {
	case t == Packed || t == Uint8 || s.Class == ClassByte || s.Class == NoClass: // Go's bytes are Uint8
		f.untyped = true
		return 0
	case s.Class == ClassLogical:
		return logical + uint64(t.size)
	case t.size == 1:
		return character
	default:
		return uint64(s.Format)
	}
}

// Spell describes the signature of a stream's first bytes, such as "2 x (1 x MPI_INT, 3 x MPI_DOUBLE)".
func (t *Type) Spell(bytes int64) string {
	defer runtime.KeepAlive(t)
	if t.period == 0 {
		return "nothing"
	}
	budget := 8 // terms
	var spell func(period *Type, count int64) string
	spell = func(period *Type, count int64) string {
		if period.termCount == 0 || period.name != "" {
			return fmt.Sprintf("%d x %v", count, period)
		}
		var terms []string
		for _, term := range period.terms() {
			if budget--; budget < 0 {
				terms = append(terms, "...")
				break
			}
			terms = append(terms, spell(term.period.Get(), term.count))
		}
		return fmt.Sprintf("%d x (%s)", count, strings.Join(terms, ", "))
	}
	return spell(t.period.Get(), (bytes+t.period.Get().size-1)/t.period.Get().size)
}
