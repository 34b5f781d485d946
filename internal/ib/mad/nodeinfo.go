package mad

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// NodeType tells adapters, switches and routers apart.
type NodeType uint8

// The types of node.
const (
	Adapter NodeType = 1
	Switch  NodeType = 2
	Router  NodeType = 3
)

// NodeInfo identifies a node, and the port through which it was asked.
type NodeInfo struct {
	Type       NodeType
	Ports      uint8
	SystemGUID uint64
	GUID       uint64
	PortGUID   uint64
	PKeyCap    uint16
	Device     uint16
	Revision   uint32
	LocalPort  uint8
	Vendor     uint32
}

// ParseNodeInfo decodes d, and refuses what no real node can be.
func ParseNodeInfo(d *Data) (NodeInfo, error) {
	n := NodeInfo{
		Type:       NodeType(d[2]),
		Ports:      d[3],
		SystemGUID: be.Uint64(d[4:]),
		GUID:       be.Uint64(d[12:]),
		PortGUID:   be.Uint64(d[20:]),
		PKeyCap:    be.Uint16(d[28:]),
		Device:     be.Uint16(d[30:]),
		Revision:   be.Uint32(d[32:]),
		LocalPort:  d[36],
		Vendor:     be.Uint32(d[36:]) & 0xFFFFFF,
	}
	switch {
	case n.Type < Adapter || n.Type > Router:
		return n, fmt.Errorf("unknown node type %d", n.Type)
	case n.Ports == 0 || n.Ports == NoPort:
		return n, fmt.Errorf("a node with %d ports", n.Ports)
	case n.LocalPort > n.Ports || n.LocalPort == 0 && n.Type != Switch:
		return n, fmt.Errorf("port %d of a node with %d ports", n.LocalPort, n.Ports)
	case n.PortGUID == 0: // ibsim gives its first router a node GUID of zero
		return n, errors.New("a port GUID of zero")
	}
	return n, nil
}

// Put encodes n into d.
func (n NodeInfo) Put(d *Data) {
	*d = Data{1, 1, byte(n.Type), n.Ports}
	be.PutUint64(d[4:], n.SystemGUID)
	be.PutUint64(d[12:], n.GUID)
	be.PutUint64(d[20:], n.PortGUID)
	be.PutUint16(d[28:], n.PKeyCap)
	be.PutUint16(d[30:], n.Device)
	be.PutUint32(d[32:], n.Revision)
	be.PutUint32(d[36:], uint32(n.LocalPort)<<24|n.Vendor&0xFFFFFF)
}

// ParseNodeDesc decodes a node's description. Whoever owns a host chooses it,
// so what does not print is replaced here, before it can reach a log or a file.
func ParseNodeDesc(d *Data) string {
	text, _, _ := bytes.Cut(d[:], []byte{0})
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, string(text)))
}
