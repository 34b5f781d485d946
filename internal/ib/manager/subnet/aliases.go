package subnet

// Aliases is the GUID table that an end port should hold.
type Aliases struct {
	Port  uint64   // its own GUID, which is also GUIDs[0]
	GUIDs []uint64 // by index; zero where free, as are all past the end
}
