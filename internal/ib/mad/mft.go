package mad

// A block of a multicast forwarding table holds a mask for each of MFTBlockSize
// LIDs. A mask covers MFTMaskPorts ports: bit i at position p is port 16p+i.
const (
	MinMulticastLID = 0xC000
	MaxMulticastLID = 0xFFFE
	MFTBlockSize    = DataSize / 2
	MFTMaskPorts    = 16
)

// MFTBlock is one block of a multicast forwarding table, at one position.
type MFTBlock [MFTBlockSize]uint16

// MFTModifier addresses a block. Block 0 starts at MinMulticastLID.
func MFTModifier(position, block int) uint32 { return uint32(position)<<28 | uint32(block)&0x1FF }

// SplitMFTModifier undoes MFTModifier.
func SplitMFTModifier(modifier uint32) (position, block int) {
	return int(modifier >> 28), int(modifier & 0x1FF)
}

// ParseMFT decodes d.
func ParseMFT(d *Data) (block MFTBlock) {
	ParsePKeys(d, block[:]) // the same layout
	return block
}

// Put encodes the block into d.
func (b MFTBlock) Put(d *Data) { PutPKeys(d, b[:]) }
