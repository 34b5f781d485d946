package mad

// A field is a run of up to 32 bits in an attribute, numbered as in the
// specification: bit 0 is the top bit of byte 0. No field crosses a 64-bit word.
type field struct{ offset, width uint16 }

func (f field) get(d *Data) uint32 {
	word := be.Uint64(d[f.offset/64%8*8:])
	return uint32(word << (f.offset % 64) >> (64 - f.width))
}

func (f field) set(d *Data, value uint32) {
	at := d[f.offset/64%8*8:]
	shift := 64 - f.offset%64 - f.width
	mask := (uint64(1)<<f.width - 1) << shift
	be.PutUint64(at, be.Uint64(at)&^mask|uint64(value)<<shift&mask)
}
