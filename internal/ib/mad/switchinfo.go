package mad

// SwitchInfo is the state and the settings of a switch.
type SwitchInfo Data

// SwitchField names a field of SwitchInfo.
type SwitchField field

// The fields of SwitchInfo that Weft reads or writes.
var (
	SwitchLFTCap         = SwitchField{0, 16}
	SwitchMFTCap         = SwitchField{32, 16}
	SwitchLFTTop         = SwitchField{48, 16}
	SwitchDefaultPorts   = SwitchField{64, 24} // unicast, multicast primary and not primary
	SwitchLifeTime       = SwitchField{88, 5}
	SwitchPortsChanged   = SwitchField{93, 1} // writing 1 clears it
	SwitchOptimizedSL2VL = SwitchField{95, 1} // it takes AllInputs and AllOutputs
	SwitchPKeyCap        = SwitchField{112, 16}
	SwitchEnforcement    = SwitchField{128, 2} // EnforceIn | EnforceOut
	SwitchEnhancedPort0  = SwitchField{132, 1}
	SwitchMFTTop         = SwitchField{144, 16} // with CapMFTTop; 0 sets no limit
)

// A block of a linear forwarding table holds an output port for each of
// LFTBlockSize LIDs, or NoPort.
const (
	LFTBlockSize = DataSize
	NoPort       = 0xFF
)

// Get returns a field.
func (s *SwitchInfo) Get(f SwitchField) uint32 { return field(f).get((*Data)(s)) }

// Set changes a field.
func (s *SwitchInfo) Set(f SwitchField, value uint32) { field(f).set((*Data)(s), value) }

// Top returns the highest LID that the switch forwards.
func (s *SwitchInfo) Top() int { return int(min(s.Get(SwitchLFTTop), MaxUnicastLID)) }
