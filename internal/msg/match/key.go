// Package match pairs messages with receives in the order that the standard
// demands, in constant time however many of either are waiting.
//
// Each queue is a list in order of arrival. Programs mostly match its first few
// entries, so a hash index is built only when a search runs past them, and is
// kept until the queue empties. Entries belong to the caller and lie outside the
// Go heap. Everything here is hot.
package match

// Wildcards, numbered as in the standard ABI.
const (
	AnySource = -1
	AnyTag    = -2
)

// ByProcess is set in the contexts in which a Source is the receiving engine's number for
// a process, and not a rank in a communicator.
const ByProcess = 1

// Key is a message's envelope, or with wildcards the pattern of a receive.
type Key struct {
	Context uint64
	Source  int32
	Tag     int32
}

// scanLimit is how many entries a search tries before it turns to the index.
const scanLimit = 8

// A shape says which fields of a pattern are wildcards.
type shape uint8

const (
	wildSource shape = 1 << iota
	wildTag
	shapes
)

func (k Key) shape() shape {
	var s shape
	if k.Source == AnySource {
		s |= wildSource
	}
	if k.Tag == AnyTag {
		s |= wildTag
	}
	return s
}

// widen returns the one pattern of a shape that accepts the envelope k.
func (k Key) widen(s shape) Key {
	if s&wildSource != 0 {
		k.Source = AnySource
	}
	if s&wildTag != 0 {
		k.Tag = AnyTag
	}
	return k
}

// Accepts reports whether the pattern k matches an envelope.
func (k *Key) Accepts(envelope Key) bool {
	return k.Context == envelope.Context &&
		(k.Source == envelope.Source || k.Source == AnySource) &&
		(k.Tag == envelope.Tag || k.Tag == AnyTag)
}

// hash spreads evenly spaced tags or ranks, which is what programs use, with hardly
// a collision: that is the virtue of multiplying by the golden ratio. Neighbouring
// tags get neighbouring buckets, so that they never collide, and the cache likes that too.
func (k Key) hash(buckets uint64) uint64 {
	const golden, other, third = 0x9e3779b97f4a7c15, 0xc13fa9a902a6328f, 0x91e10da5c79e7b1d
	h := (uint64(k.Tag)&-buckets)*golden + uint64(k.Source)*other + (k.Context^k.Context>>32)*third
	return (h>>32*buckets>>32 + uint64(k.Tag)) & (buckets - 1)
}
