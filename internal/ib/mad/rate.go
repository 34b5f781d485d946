package mad

// Speed is the signalling rate of one lane.
type Speed uint8

// The speeds, slowest first. FDR10 is a vendor's extension and reads as QDR.
const (
	UnknownSpeed Speed = iota
	SDR
	DDR
	QDR
	FDR10
	FDR
	EDR
	HDR
	NDR
	XDR
)

// Each generation of speeds added a field, which overrides the ones before it.
var speeds = [...]struct {
	field PortField
	code  uint32
}{
	UnknownSpeed: {PortSpeedActive, 0},
	SDR:          {PortSpeedActive, 1},
	DDR:          {PortSpeedActive, 2},
	QDR:          {PortSpeedActive, 4},
	FDR10:        {PortSpeedActive, 4},
	FDR:          {PortSpeedExtActive, 1},
	EDR:          {PortSpeedExtActive, 2},
	HDR:          {PortSpeedExtActive, 4},
	NDR:          {PortSpeedExtActive, 8},
	XDR:          {PortSpeedExt2Active, 1},
}

// Speed returns the active speed. The capabilities that make the extended
// fields valid are in owner: port 0 on a switch, and otherwise p itself.
func (p *PortInfo) Speed(owner *PortInfo) Speed {
	fastest := QDR
	if caps := owner.Get(PortCapabilities); caps&CapMask2 != 0 && owner.Get(PortCapabilities2)&Cap2ExtSpeeds2 != 0 {
		fastest = XDR
	} else if caps&CapExtSpeeds != 0 {
		fastest = NDR
	}
	for s := fastest; s >= SDR; s-- {
		if s != FDR10 && p.Get(speeds[s].field) == speeds[s].code {
			return s
		}
	}
	return UnknownSpeed
}

// SetSpeed fills in the active speed as a device would.
func (p *PortInfo) SetSpeed(s Speed) {
	p.Set(PortSpeedActive, speeds[QDR].code)
	p.Set(speeds[s].field, speeds[s].code)
}

// lanesByBit holds the width that each bit of PortWidthActive stands for.
var lanesByBit = [...]int{1, 4, 8, 12, 2}

// Lanes returns the active width, or 0 if it is unknown.
func (p *PortInfo) Lanes() int {
	for bit, lanes := range lanesByBit {
		if p.Get(PortWidthActive) == 1<<bit {
			return lanes
		}
	}
	return 0
}

// SetLanes fills in the active width as a device would.
func (p *PortInfo) SetLanes(width int) {
	for bit, lanes := range lanesByBit {
		if lanes == width {
			p.Set(PortWidthActive, 1<<bit)
		}
	}
}
