package sim

import (
	"slices"

	"github.com/weft/weft/internal/ib/mad"
)

// standardLanes is the map of a device that has just been switched on.
var standardLanes = mad.SL2VL{0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7}

// SL2VL returns the lane map between two ports. An adapter heeds only the second.
func (d *Device) SL2VL(in, out uint8) mad.SL2VL {
	if !d.isSwitch() {
		in = 0
	}
	if more := d.ports()[out].extra; more != nil && more.lanes != nil {
		return more.lanes[in]
	}
	return standardLanes
}

func (d *Device) laneTable(local uint8, modifier uint32, set bool, data *mad.Data) mad.Status {
	inputs, in, out := 1, uint8(0), local
	if d.isSwitch() {
		inputs, in, out = len(d.ports()), uint8(modifier>>8), uint8(modifier)
	} else {
		modifier = 0
	}
	if int(in) >= inputs || int(out) >= len(d.ports()) ||
		modifier>>16 != 0 && (!set || d.Switch.Get(mad.SwitchOptimizedSL2VL) == 0) {
		return mad.StatusInvalidField
	}
	if !set {
		d.SL2VL(in, out).Put(data)
		return mad.StatusOK
	}
	table := mad.ParseSL2VL(data)
	first, last := int(out), int(out)
	if modifier&mad.AllOutputs != 0 {
		first, last = 1-int(d.Switch.Get(mad.SwitchEnhancedPort0)), inputs-1
	}
	for num := first; num <= last; num++ {
		more := d.ports()[num].more()
		if more.lanes == nil {
			more.lanes = slices.Repeat([]mad.SL2VL{standardLanes}, inputs)
		}
		for i := range more.lanes {
			if i == int(in) || modifier&mad.AllInputs != 0 {
				more.lanes[i] = table
			}
		}
	}
	table.Put(data)
	return mad.StatusOK
}

// arbiterSize returns how many entries a port has in a block of its arbitration tables.
func (d *Device) arbiterSize(num uint8, block int) int {
	size := d.Port(num).Get(mad.PortVLArbLowCap)
	if block >= mad.VLArbHigh {
		size = d.Port(num).Get(mad.PortVLArbHighCap)
	}
	return min(max(int(size)-(block-1)%2*mad.VLArbBlockSize, 0), mad.VLArbBlockSize)
}

// VLArb returns the entries of a block, from mad.VLArbLow to mad.VLArbHigh+1.
func (d *Device) VLArb(num uint8, block int) []mad.VLArbEntry {
	entries := make([]mad.VLArbEntry, d.arbiterSize(num, block))
	if more := d.ports()[num].extra; more != nil && more.arbiter != nil {
		mad.ParseVLArb(&more.arbiter[block-1], entries)
	}
	return entries
}

func (d *Device) arbiterTable(num uint8, modifier uint32, set bool, data *mad.Data) mad.Status {
	if d.isSwitch() {
		num = uint8(modifier)
	}
	block := int(modifier >> 16)
	if int(num) >= len(d.ports()) || block < mad.VLArbLow || block > mad.VLArbHigh+1 || d.arbiterSize(num, block) == 0 {
		return mad.StatusInvalidField
	}
	if set {
		more := d.ports()[num].more()
		if more.arbiter == nil {
			more.arbiter = new([4]mad.Data)
		}
		more.arbiter[block-1] = *data
	}
	mad.PutVLArb(data, d.VLArb(num, block))
	return mad.StatusOK
}

// GUIDs returns the GUID table of an end port. The first is the port's own.
func (d *Device) GUIDs(num uint8) []uint64 {
	if d.isSwitch() {
		num = 0
	}
	more := d.ports()[num].more()
	if more.guids == nil {
		more.guids = make([]uint64, max(d.Port(num).Get(mad.PortGUIDCap), 1))
	}
	more.guids[0] = d.PortGUID(num)
	return more.guids
}

func (d *Device) guidTable(num uint8, modifier uint32, set bool, data *mad.Data) mad.Status {
	first := uint64(modifier) * mad.GUIDBlockSize
	if first >= uint64(len(d.GUIDs(num))) {
		return mad.StatusInvalidField
	}
	if set {
		block := mad.ParseGUIDs(data)
		copy(d.GUIDs(num)[first:], block[:])
	}
	var block mad.GUIDBlock
	copy(block[:], d.GUIDs(num)[first:])
	block.Put(data)
	return mad.StatusOK
}

// Multicast returns the ports by which a switch sends a multicast LID.
func (d *Device) Multicast(mlid uint16) (ports []uint8) {
	top, index := d.Switch.Get(mad.SwitchMFTTop), int(mlid)-mad.MinMulticastLID
	if index < 0 || index >= int(d.Switch.Get(mad.SwitchMFTCap)) || top != 0 && uint32(mlid) > top {
		return nil
	}
	for num := range d.ports() {
		block := d.mft[mad.MFTModifier(num/mad.MFTMaskPorts, index/mad.MFTBlockSize)]
		if block[index%mad.MFTBlockSize]>>(num%mad.MFTMaskPorts)&1 != 0 {
			ports = append(ports, uint8(num))
		}
	}
	return ports
}

func (d *Device) multicastTable(modifier uint32, set bool, data *mad.Data) mad.Status {
	position, number := mad.SplitMFTModifier(modifier)
	if position*mad.MFTMaskPorts >= len(d.ports()) || number*mad.MFTBlockSize >= int(d.Switch.Get(mad.SwitchMFTCap)) {
		return mad.StatusInvalidField
	}
	if modifier = mad.MFTModifier(position, number); set {
		if d.mft == nil {
			d.mft = map[uint32]mad.MFTBlock{}
		}
		d.mft[modifier] = mad.ParseMFT(data)
	}
	d.mft[modifier].Put(data)
	return mad.StatusOK
}
