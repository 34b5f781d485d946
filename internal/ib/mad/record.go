package mad

// Record is one record of subnet administration, with room for the largest.
type Record [PacketSize - AdminHeaderSize]byte

// Mask is a set of a record's components.
type Mask uint64

// Has reports whether m holds c.
func (m Mask) Has(c Component) bool { return m&c.Mask != 0 }

// HasAll reports whether m holds all of other.
func (m Mask) HasAll(other Mask) bool { return m&other == other }

// MaskOf returns the set of some components.
func MaskOf(components ...Component) (m Mask) {
	for _, c := range components {
		m |= c.Mask
	}
	return m
}

// Component is a field of a record, and its bit in a mask.
type Component struct {
	Mask          Mask
	offset, width uint16 // in bits
}

// Get returns a component of up to 64 bits.
func (r *Record) Get(c Component) uint64 {
	return be.Uint64(r[c.offset/8:]) << (c.offset % 8) >> (64 - c.width)
}

// Set changes a component of up to 64 bits.
func (r *Record) Set(c Component, value uint64) {
	at, shift := r[c.offset/8:], 64-c.offset%8-c.width
	mask := ^uint64(0) >> (64 - c.width) << shift
	be.PutUint64(at, be.Uint64(at)&^mask|value<<shift&mask)
}

// Bytes returns a component that starts and ends on a byte, in place.
func (r *Record) Bytes(c Component) []byte { return r[c.offset/8:][:c.width/8] }

// GID returns a component that is a GID.
func (r *Record) GID(c Component) GID { return GID(r[c.offset/8:]) }

// SetGID changes one.
func (r *Record) SetGID(c Component, gid GID) { *(*GID)(r[c.offset/8:]) = gid }

// From returns the attribute that a record embeds from component c on, in place.
func (r *Record) From(c Component) *Data { return (*Data)(r[c.offset/8:]) }

// Layout describes a kind of record.
type Layout struct {
	Attr Attr
	Size int // in bytes, with the padding to a multiple of 8

	components []Component
	reserved   Mask
}

// layout takes the width of each component in order, negated if it is reserved.
func layout(attr Attr, widths ...int) *Layout {
	l, offset := &Layout{Attr: attr}, 0
	for bit, width := range widths {
		if width < 0 {
			width, l.reserved = -width, l.reserved|1<<bit
		}
		l.components = append(l.components, Component{1 << bit, uint16(offset), uint16(width)})
		offset += width
	}
	l.Size = (offset + 63) / 64 * 8
	return l
}

// At returns the component with the given bit in a mask.
func (l *Layout) At(bit int) Component { return l.components[bit] }

// Filter tests records for equality with a pattern in some components.
type Filter struct {
	bits, want Record
	size       int
}

// Filter returns the test for the components of want that m names.
func (l *Layout) Filter(want *Record, m Mask) (f Filter) {
	m &^= l.reserved
	for _, c := range l.components {
		switch {
		case !m.Has(c):
			continue
		case c.width <= 64:
			f.bits.Set(c, ^uint64(0))
		default:
			for i := range f.bits.Bytes(c) {
				f.bits.Bytes(c)[i] = 0xFF
			}
		}
		f.size = int(c.offset+c.width+7) / 8
	}
	f.want = *want
	return f
}

// Matches reports whether r passes the test.
func (f *Filter) Matches(r *Record) bool {
	for i := 0; i < f.size; i += 8 {
		if (be.Uint64(r[i:])^be.Uint64(f.want[i:]))&be.Uint64(f.bits[i:]) != 0 {
			return false
		}
	}
	return true
}
