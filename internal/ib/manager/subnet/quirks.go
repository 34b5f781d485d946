package subnet

import (
	"cmp"
	"math"
	"math/bits"
	"strings"

	"github.com/weft/weft/internal/ib/conf"
	"github.com/weft/weft/internal/ib/mad"
)

// Quirk is what a device cannot do, whatever it claims.
type Quirk struct {
	NoEnforcement  bool
	MaxMTU, MaxVLs uint8 // as PortInfo encodes them
	MaxSMPs        uint8 // requests that it can hold at once
}

// NoQuirk describes a device that is as good as its word.
var NoQuirk = Quirk{MaxMTU: maxCode, MaxVLs: maxCode, MaxSMPs: math.MaxUint8}

// And returns the limits of both.
func (q Quirk) And(r Quirk) Quirk {
	return Quirk{q.NoEnforcement || r.NoEnforcement, min(q.MaxMTU, r.MaxMTU), min(q.MaxVLs, r.MaxVLs), min(q.MaxSMPs, r.MaxSMPs)}
}

// Quirks is the content of a quirks file.
type Quirks []quirkRule

type quirkRule struct {
	vendor, device, guid uint64
	Quirk
}

const anyDevice = math.MaxUint64

// Of returns the limits of every rule that matches a node.
func (rules Quirks) Of(node *mad.NodeInfo) Quirk {
	quirk := NoQuirk
	for _, r := range rules {
		if (r.vendor == anyDevice || r.vendor == uint64(node.Vendor)) &&
			(r.device == anyDevice || r.device == uint64(node.Device)) &&
			(r.guid == anyDevice || r.guid == node.GUID) {
			quirk = quirk.And(r.Quirk)
		}
	}
	return quirk
}

// ParseQuirks reads a quirks file, whose lines are like
//
//	vendor=0x2c9 device=0xbd36 no_partition_enforcement
func ParseQuirks(file, text string) (Quirks, error) {
	var rules Quirks
	for line := range conf.Lines(file, text) {
		rule := quirkRule{anyDevice, anyDevice, anyDevice, NoQuirk}
		words := strings.Fields(strings.NewReplacer("=", " ", ",", " ", ":", " ").Replace(strings.ToLower(line.Text)))
		limits := 0
		for len(words) > 0 {
			word := words[0]
			words = words[1:]
			var err error
			number := func(least, most uint64) (value uint64) {
				words = append(words, "")[:max(len(words), 1)]
				value, err = conf.Number(words[0], least, most)
				words = words[1:]
				return value
			}
			switch word {
			case "vendor":
				rule.vendor = number(0, 1<<24-1)
			case "device":
				rule.device = number(0, math.MaxUint16)
			case "guid":
				rule.guid = number(1, anyDevice-1)
			case "no_partition_enforcement":
				rule.NoEnforcement = true
				limits++
			case "max_mtu": // rounded down to 256, 512, 1024, 2048 or 4096
				rule.MaxMTU = uint8(bits.Len64(number(256, 4096) >> 8))
				limits++
			case "max_vls": // rounded down to 1, 2, 4, 8 or 15
				lanes := number(1, 15)
				rule.MaxVLs = uint8(bits.Len64(lanes + lanes/15))
				limits++
			case "max_smps":
				rule.MaxSMPs = uint8(number(1, math.MaxUint8))
				limits++
			default:
				return nil, line.Errorf("%.40q is not vendor, device, guid, no_partition_enforcement, max_mtu, max_vls or max_smps", word)
			}
			if err != nil {
				return nil, line.Errorf("%s: %w", word, err)
			}
		}
		if limits == 0 || cmp.Or(^rule.vendor, ^rule.device, ^rule.guid) == 0 {
			return nil, line.Errorf("a rule needs a vendor, device or guid, and at least one quirk")
		}
		rules = append(rules, rule)
	}
	return rules, nil
}
