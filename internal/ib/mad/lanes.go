package mad

// ManagementLane carries subnet management alone. A service level that is mapped
// to it is dropped.
const ManagementLane = 15

// DataLanes returns the number of lanes that a value of PortVLCap or
// PortOperationalVLs stands for, or 0 if it stands for none.
func DataLanes(code uint32) int {
	if code < 1 || code > 5 {
		return 0
	}
	return min(1<<(code-1), ManagementLane)
}

// SL2VL gives the lane of each service level.
type SL2VL [16]uint8

// A switch with SwitchOptimizedSL2VL takes these in the modifier of a Set.
const (
	AllOutputs = 1 << 16
	AllInputs  = 1 << 17
)

// SL2VLModifier addresses the table of a pair of ports. Only switches heed it.
func SL2VLModifier(in, out uint8) uint32 { return uint32(in)<<8 | uint32(out) }

// ParseSL2VL decodes d.
func ParseSL2VL(d *Data) (table SL2VL) {
	for sl := range table {
		table[sl] = d[sl/2] >> (4 - sl%2*4) & 0xF
	}
	return table
}

// Put encodes the table into d.
func (t SL2VL) Put(d *Data) {
	*d = Data{}
	for sl, lane := range t {
		d[sl/2] |= lane & 0xF << (4 - sl%2*4)
	}
}

// VLArbEntry lets a lane send up to Weight times 64 bytes in its turn.
type VLArbEntry struct{ VL, Weight uint8 }

// VLArbBlockSize is the number of entries in a block of an arbitration table.
const VLArbBlockSize = DataSize / 2

// The first block of each arbitration table. Entries from 32 on are in the next.
const (
	VLArbLow  = 1
	VLArbHigh = 3
)

// VLArbModifier addresses a block. Only switches heed the port.
func VLArbModifier(port uint8, block int) uint32 { return uint32(block)<<16 | uint32(port) }

// ParseVLArb decodes the start of a block into entries.
func ParseVLArb(d *Data, entries []VLArbEntry) {
	for i := range min(len(entries), VLArbBlockSize) {
		entries[i] = VLArbEntry{d[2*i] & 0xF, d[2*i+1]}
	}
}

// PutVLArb encodes the first entries as a block, padded with empty ones.
func PutVLArb(d *Data, entries []VLArbEntry) {
	*d = Data{}
	for i := range min(len(entries), VLArbBlockSize) {
		d[2*i], d[2*i+1] = entries[i].VL&0xF, entries[i].Weight
	}
}
