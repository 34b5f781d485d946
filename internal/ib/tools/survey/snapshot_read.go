package survey

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weft/weft/internal/ib/topo"
)

// maxSnapshot is above the size of a subnet that has used all its LIDs.
const maxSnapshot = 1 << 30

// guid is a string in JSON, whose numbers cannot hold 64 bits.
type guid uint64

func (g guid) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%#016x", uint64(g)), nil }

func (g *guid) UnmarshalText(text []byte) error {
	value, err := strconv.ParseUint(string(text), 0, 64)
	if *g = guid(value); err != nil {
		return fmt.Errorf("%.40q is not a GUID", text)
	}
	return nil
}

// ReadSnapshot parses what WriteSnapshot wrote. Errors start with name.
func ReadSnapshot(name string, r io.Reader) (*Network, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxSnapshot+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	} else if len(text) > maxSnapshot {
		return nil, fmt.Errorf("%s: larger than %d MiB", name, maxSnapshot>>20)
	}
	var s snapshot
	err = json.Unmarshal(text, &s)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		if syntax.Offset == int64(len(text)) {
			err = fmt.Errorf("%w; is the file cut off?", err)
		}
		return nil, fmt.Errorf("%s:%d: at byte %d: %w", name, 1+bytes.Count(text[:syntax.Offset], []byte("\n")), syntax.Offset, err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("at byte %d: %s cannot be this %.40s", wrong.Offset, wrong.Field, wrong.Value)
	}
	var n *Network
	switch {
	case s.Format != snapshotFormat:
		err = errors.New("this JSON is not a snapshot from `weft fabric export --format json`")
	case s.Version > snapshotVersion || s.Version < 1 && err == nil:
		err = fmt.Errorf("the snapshot has version %d, and this Weft reads %d", s.Version, snapshotVersion)
	case err == nil:
		n, err = s.network()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	n.Name = name
	return n, nil
}

func (e snapshotEnd) end() topo.End { return topo.End{Node: uint64(e.GUID), Port: e.Port} }

func (s *snapshot) fabric() (*topo.Fabric, error) {
	if len(s.Nodes) == 0 || len(s.Nodes) > topo.MaxNodes {
		return nil, fmt.Errorf("it has %d nodes, and may have 1 to %d", len(s.Nodes), topo.MaxNodes)
	}
	var b topo.Builder
	for _, node := range s.Nodes {
		kind := slices.Index(kindNames(), node.Kind)
		if kind < 1 {
			return nil, fmt.Errorf("the kind of %.70q is %.20q, and not switch, adapter or router", node.Name, node.Kind)
		}
		err := b.Add(topo.Node{
			GUID: uint64(node.GUID), SystemGUID: uint64(node.SystemGUID), Desc: node.Name, Vendor: node.Vendor, Device: node.Device,
			Kind: topo.Kind(kind), NumPorts: node.Ports,
		})
		for i := 0; i < len(node.Addresses) && err == nil; i++ {
			err = b.SetPortGUID(snapshotEnd{node.GUID, node.Addresses[i].Port}.end(), uint64(node.Addresses[i].GUID))
		}
		if err != nil {
			return nil, err
		}
	}
	for _, link := range s.Links {
		rate, known := topo.ParseRate(link.Rate)
		if !known && link.Rate != "" {
			return nil, fmt.Errorf("%.20q is not a rate such as 4xNDR", link.Rate)
		}
		if err := b.Link(link.From.end(), link.To.end(), rate); err != nil {
			return nil, err
		}
	}
	return b.Freeze(), nil
}

func (s *snapshot) network() (*Network, error) {
	f, err := s.fabric()
	if err != nil {
		return nil, err
	}
	lids := topo.NewLIDs(f)
	for _, node := range s.Nodes {
		for _, a := range node.Addresses {
			p := f.Port(f.Find(uint64(node.GUID)), a.Port)
			if f.IsSwitch(f.Ports[p].Node) != (a.Port == 0) {
				return nil, fmt.Errorf("%s can have no LID", f.PortName(p))
			}
			if err := lids.Assign(p, a.LID, a.LMC); err != nil && a.LID != 0 {
				return nil, fmt.Errorf("%s: %w", f.PortName(p), err)
			}
		}
	}
	routing, err := s.routing(f, lids)
	if err != nil {
		return nil, err
	}
	n := New(f, lids, routing)
	for _, link := range s.Links {
		if p := f.Port(f.Find(uint64(link.From.GUID)), link.From.Port); link.Drained {
			n.Drained = append(n.Drained, p, f.Ports[p].Peer)
		}
	}
	if routing.Tables != nil {
		n.Origin = "those of the snapshot"
		if !slices.ContainsFunc([]rune(s.Engine), func(r rune) bool { return !IsPlain(r) }) {
			n.Engine = s.Engine
		}
	}
	return n, nil
}
