package partition

import (
	"encoding/binary"
	"fmt"
	"math"
	"net/netip"
	"strings"

	"github.com/weft/weft/internal/ib/conf"
)

const ipQKey = 0x0B1B

// group is a multicast group whose partition may not have its key yet.
type group struct {
	Group
	line conf.Line
}

func (g *Group) setFlag(flag, text string) error {
	var err error
	number := func(least, most uint64) (value uint64) {
		value, err = conf.Number(text, least, most)
		return value
	}
	switch strings.ToLower(flag) {
	case "rate":
		g.Rate = uint8(number(2, 63))
	case "mtu":
		g.MTU = uint8(number(1, 5))
	case "sl":
		g.SL = uint8(number(0, 15))
	case "scope":
		g.Scopes |= 1 << number(1, 15)
	case "q_key":
		g.QKey = uint32(number(0, math.MaxUint32))
	case "tclass":
		g.TClass = uint8(number(0, math.MaxUint8))
	case "flowlabel":
		g.FlowLabel = uint32(number(0, 0xFFFFF))
	default:
		return fmt.Errorf("unknown flag %.40q", flag)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	return nil
}

func (d *definition) parseGroup(line conf.Line, mgid, flags string) (err error) {
	g := group{d.broadcast, line}
	if g.MGID, err = netip.ParseAddr(mgid); err != nil || g.MGID.As16()[0] != 0xFF {
		return fmt.Errorf("mgid %.60q is not a multicast GID such as ff12:401b::1", mgid)
	}
	for item := range strings.SplitSeq(flags, ",") {
		if flag, value := pair(item); flag != "" {
			if err := g.setFlag(flag, value); err != nil {
				return err
			}
		}
	}
	d.groups = append(d.groups, g)
	return nil
}

// addGroups completes the groups of d, now that its key is known.
func (d *definition) addGroups(part *Partition) error {
	groups := d.groups
	if d.ipoib {
		d.broadcast.MGID = netip.MustParseAddr("ff12:401b::ffff:ffff")
		groups = append([]group{{d.broadcast, d.start}}, groups...)
	}
	for _, g := range groups {
		gid := g.MGID.As16()
		if signature := binary.BigEndian.Uint16(gid[2:]); signature == 0x401B || signature == 0x601B {
			if key := binary.BigEndian.Uint16(gid[4:]) & keyMask; key != 0 && key != part.Key {
				return g.line.Errorf("the IP group %v has P_Key %#04x, but its partition has %#04x", g.MGID, key, part.Key)
			}
			if d.ipoib && (g.Rate != d.broadcast.Rate || g.MTU != d.broadcast.MTU) {
				return g.line.Errorf("the IP group %v must have the rate and MTU of its partition", g.MGID)
			}
			binary.BigEndian.PutUint16(gid[4:], part.Key|FullBit)
			if g.MGID = netip.AddrFrom16(gid); g.QKey == 0 {
				g.QKey = ipQKey
			}
		}
		part.Groups = append(part.Groups, g.Group)
	}
	return nil
}
