// Package partition reads partitions.conf, and works out the P_Key table that
// each port should hold.
package partition

import (
	"net/netip"
	"slices"

	"github.com/weft/weft/internal/ib/mad"
)

// A P_Key is a partition's 15-bit number, and a bit that marks full members.
const (
	DefaultKey = 0x7FFF
	FullBit    = 0x8000
	keyMask    = 0x7FFF
)

// Membership is a set of ways to belong to a partition. Limited members can
// talk only to full ones.
type Membership uint8

// The kinds of membership.
const (
	Limited Membership = 1 << iota
	Full
	Both = Limited | Full
)

// Policy says which ports belong to which partitions.
type Policy struct {
	Partitions []*Partition // the default partition first, then in the file's order
	Open       bool         // there is no file, and everyone may talk to everyone
}

// Partition is the sum of all definitions with one key.
type Partition struct {
	Name       string
	Key        uint16
	SL         uint8   // of its paths, if QoS is on
	Definition string  // its statements as written, without comments; empty if it has none
	Groups     []Group // multicast groups, with the IPoIB broadcast group if there is one

	// Later rules override earlier ones. Rules for single ports are indexed, so
	// that a long list costs nothing for the ports that it does not name.
	Classes []Rule
	Ports   map[uint64][]Rule
	rules   int
}

// Class is a set of ports that a keyword names.
type Class uint8

// The keywords. The three node types are classes too, with their own numbers.
const (
	All Class = iota + Class(mad.Router) + 1
	Self
)

// Rule grants membership.
type Rule struct {
	Order      int
	Class      Class
	Membership Membership
	First      bool // the key belongs at index 0
}

// Group is a multicast group to create in advance.
type Group struct {
	MGID      netip.Addr
	Rate, MTU uint8
	SL        uint8
	TClass    uint8
	QKey      uint32
	FlowLabel uint32
	Scopes    uint16 // a bit for each
}

// Member describes an end port.
type Member struct {
	GUID uint64
	Type mad.NodeType
	Self bool // the manager's own port
}

// openDefinition says in the grammar of the file what holds without one.
const openDefinition = "Default=0x7fff, ipoib: ALL=full;"

// OpenPolicy returns the policy of a fabric without a partitions file.
func OpenPolicy() *Policy {
	return &Policy{Open: true, Partitions: []*Partition{defaultPartition(Full)}}
}

func defaultPartition(everyone Membership) *Partition {
	p := &Partition{Name: "Default", Key: DefaultKey}
	p.add(0, Rule{Class: All, Membership: everyone})
	return p
}

func (p *Partition) add(guid uint64, rule Rule) {
	rule.Order = p.rules
	p.rules++
	if guid == 0 {
		p.Classes = append(p.Classes, rule)
		return
	}
	if p.Ports == nil {
		p.Ports = map[uint64][]Rule{}
	}
	p.Ports[guid] = append(p.Ports[guid], rule)
}

// membership returns what the last rule that fits m grants.
func (p *Partition) membership(m Member, allowBoth bool) (kind Membership, first bool) {
	latest := -1
	apply := func(rule Rule) {
		if rule.Order > latest {
			kind, first, latest = rule.Membership, rule.First, rule.Order
		}
	}
	for _, rule := range p.Classes {
		if rule.Class == All || rule.Class == Class(m.Type) || rule.Class == Self && m.Self {
			apply(rule)
		}
	}
	for _, rule := range p.Ports[m.GUID] {
		apply(rule)
	}
	if kind == Both && !allowBoth || kind == Limited && m.Self && p.Key == DefaultKey {
		kind = Full
	}
	return kind, first
}

// Keys is the content of a port's table, before it is given indices.
type Keys struct {
	List   []uint16
	Pinned bool // List[0] must be at index 0
}

// Keys returns the keys that m should hold.
func (p *Policy) Keys(m Member, allowBoth bool) Keys {
	var keys Keys
	for _, part := range p.Partitions {
		kind, first := part.membership(m, allowBoth)
		at := len(keys.List)
		if first {
			at, keys.Pinned = 0, true
		}
		if kind&Limited != 0 {
			keys.List = slices.Insert(keys.List, at, part.Key)
		}
		if kind&Full != 0 {
			keys.List = slices.Insert(keys.List, at, part.Key|FullBit)
		}
	}
	return keys
}
