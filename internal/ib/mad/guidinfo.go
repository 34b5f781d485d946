package mad

// GUIDBlockSize is the number of GUIDs in a block of a port's table. The
// modifier is the block's number. The first GUID is the port's own, and fixed.
const GUIDBlockSize = DataSize / 8

// GUIDBlock is one block of GUIDInfo.
type GUIDBlock [GUIDBlockSize]uint64

// ParseGUIDs decodes d.
func ParseGUIDs(d *Data) (block GUIDBlock) {
	for i := range block {
		block[i] = be.Uint64(d[8*i:])
	}
	return block
}

// Put encodes the block into d.
func (b GUIDBlock) Put(d *Data) {
	for i, guid := range b {
		be.PutUint64(d[8*i:], guid)
	}
}
