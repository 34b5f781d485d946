package mad

// PKeyBlockSize is the number of keys in a block of a P_Key table.
const PKeyBlockSize = DataSize / 2

// PKeyModifier addresses a block of a P_Key table. Only switches heed the port.
func PKeyModifier(port uint8, block int) uint32 { return uint32(port)<<16 | uint32(block) }

// ParsePKeys decodes the start of a block into keys.
func ParsePKeys(d *Data, keys []uint16) {
	for i := range min(len(keys), PKeyBlockSize) {
		keys[i] = be.Uint16(d[2*i:])
	}
}

// PutPKeys encodes the first keys as a block, padded with empty entries.
func PutPKeys(d *Data, keys []uint16) {
	*d = Data{}
	for i := range min(len(keys), PKeyBlockSize) {
		be.PutUint16(d[2*i:], keys[i])
	}
}
