package mad

import "fmt"

// PortInfo is the state and the settings of one port.
type PortInfo Data

// PortField names a field of PortInfo.
type PortField field

// The fields of PortInfo that Weft reads or writes.
var (
	PortLID               = PortField{128, 16}
	PortSMLID             = PortField{144, 16}
	PortCapabilities      = PortField{160, 32}
	PortMKeyLease         = PortField{208, 16} // seconds; 0 never ends
	PortLocalPort         = PortField{224, 8}
	PortWidthEnabled      = PortField{232, 8}
	PortWidthSupported    = PortField{240, 8}
	PortWidthActive       = PortField{248, 8}
	PortSpeedSupported    = PortField{256, 4}
	PortState             = PortField{260, 4}
	PortPhysState         = PortField{264, 4}
	PortDownDefault       = PortField{268, 4}
	PortMKeyProtect       = PortField{272, 2} // 0 guards Sets, 1 also hides the key, 2 and 3 guard Gets too
	PortLMC               = PortField{277, 3}
	PortSpeedActive       = PortField{280, 4}
	PortSpeedEnabled      = PortField{284, 4}
	PortNeighborMTU       = PortField{288, 4}
	PortSMSL              = PortField{292, 4}
	PortVLCap             = PortField{296, 4}
	PortVLHighLimit       = PortField{304, 8}
	PortVLArbHighCap      = PortField{312, 8}
	PortVLArbLowCap       = PortField{320, 8}
	PortInitTypeReply     = PortField{328, 4}
	PortMTUCap            = PortField{332, 4}
	PortVLStallCount      = PortField{336, 3}
	PortHOQLife           = PortField{339, 5}
	PortOperationalVLs    = PortField{344, 4}
	PortEnforcement       = PortField{348, 2} // EnforceIn | EnforceOut
	PortFilterRaw         = PortField{350, 2}
	PortMKeyViolations    = PortField{352, 16}
	PortPKeyViolations    = PortField{368, 16}
	PortQKeyViolations    = PortField{384, 16}
	PortGUIDCap           = PortField{400, 8}
	PortClientReregister  = PortField{408, 1}
	PortSubnetTimeout     = PortField{411, 5}
	PortRespTime          = PortField{419, 5}
	PortPhyErrors         = PortField{424, 4}
	PortOverrunErrors     = PortField{428, 4}
	PortSpeedExt2Active   = PortField{449, 2}
	PortSpeedExt2Enabled  = PortField{453, 3}
	PortCapabilities2     = PortField{480, 16}
	PortSpeedExtActive    = PortField{496, 4}
	PortSpeedExtSupported = PortField{500, 4}
	PortSpeedExtEnabled   = PortField{507, 5}
)

// Bits of PortCapabilities, and of PortCapabilities2.
const (
	CapIsSM             = 1 << 1
	CapTrap             = 1 << 3
	CapSLMapping        = 1 << 6
	CapSystemGUID       = 1 << 11
	CapExtSpeeds        = 1 << 14
	CapMask2            = 1 << 15
	CapCapabilityTrap   = 1 << 22
	CapClientReregister = 1 << 25
	CapLocalChangesTrap = 1 << 26
	CapMFTTop           = 1 << 30

	Cap2Width2x    = 1 << 4
	Cap2HDR        = 1 << 5
	Cap2NDR        = 1 << 10
	Cap2ExtSpeeds2 = 1 << 11
)

// KnowsExtSpeeds, in the modifier of a Set, tells a port that its manager knows
// the speeds above QDR.
const KnowsExtSpeeds = 1 << 31

// Bits of PortEnforcement and SwitchEnforcement.
const (
	EnforceOut = 1
	EnforceIn  = 2
)

// Values of PortPhysState. A Set of PhysPolling trains the link again.
const (
	PhysPolling  = 2
	PhysDisabled = 3
	PhysLinkUp   = 5
)

// LinkState is the logical state of a port.
type LinkState uint8

// A link trains to Init by itself; the manager takes it on to Armed and Active.
const (
	NoStateChange LinkState = iota
	Down
	Init
	Armed
	Active
)

func (s LinkState) String() string {
	if s < Down || s > Active {
		return fmt.Sprintf("state %d", uint8(s))
	}
	return [...]string{Down: "Down", Init: "Init", Armed: "Armed", Active: "Active"}[s]
}

// Get returns a field.
func (p *PortInfo) Get(f PortField) uint32 { return field(f).get((*Data)(p)) }

// Set changes a field.
func (p *PortInfo) Set(f PortField, value uint32) { field(f).set((*Data)(p), value) }

// State returns the logical state.
func (p *PortInfo) State() LinkState { return LinkState(p.Get(PortState)) }

// LID returns the base LID.
func (p *PortInfo) LID() uint16 { return uint16(p.Get(PortLID)) }

// MKey returns the management key, which is a secret.
func (p *PortInfo) MKey() uint64 { return be.Uint64(p[:]) }

// SetMKey changes the management key.
func (p *PortInfo) SetMKey(key uint64) { be.PutUint64(p[:], key) }

// Prefix returns the subnet prefix.
func (p *PortInfo) Prefix() uint64 { return be.Uint64(p[8:]) }

// SetPrefix changes the subnet prefix.
func (p *PortInfo) SetPrefix(prefix uint64) { be.PutUint64(p[8:], prefix) }

// Unchanged returns the payload of a Set that leaves the port as it is. Several
// fields read as a state but are written as a command, where zero means none.
func (p *PortInfo) Unchanged() PortInfo {
	same := *p
	for _, f := range [...]PortField{
		PortState, PortPhysState, PortDownDefault, PortWidthEnabled, PortSpeedEnabled,
		PortSpeedExtEnabled, PortSpeedExt2Enabled, PortClientReregister,
	} {
		same.Set(f, 0)
	}
	return same
}

// Check reports a value that the specification does not allow.
func (p *PortInfo) Check() error {
	if state := p.State(); state < Down || state > Active {
		return fmt.Errorf("unknown port %v", state)
	}
	return nil
}
