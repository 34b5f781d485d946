// Package names turns what operators call nodes and ports into IDs, and reads
// the node-name map that OpenSM and infiniband-diags share.
package names

import (
	"slices"
	"strings"
	"unicode"

	"github.com/weft/weft/internal/ib/conf"
	"github.com/weft/weft/internal/ib/topo"
)

// Map gives names by node GUID. They override the nodes' own descriptions.
type Map map[uint64]string

// Parse reads a node-name map: lines such as 0x0008f10400411a08 "leaf 1".
// As in OpenSM, the first name of a GUID counts.
func Parse(file, text string) (Map, error) {
	m := Map{}
	for line := range conf.Lines(file, text) {
		cut := strings.IndexFunc(line.Text+" ", unicode.IsSpace)
		guid, err := conf.Number(line.Text[:cut], 1, 1<<64-1)
		if err != nil {
			return nil, line.Errorf("%w", err)
		}
		name := strings.TrimSpace(strings.Map(printable, line.Text[cut:]))
		if quoted, found := strings.CutPrefix(name, `"`); found {
			name, _, _ = strings.Cut(quoted, `"`) // a # ends a name too, as it does for OpenSM
		} else if strings.ContainsAny(name, `"“”`) {
			return nil, line.Errorf(`a name goes between plain double quotes, unlike %.40q`, name)
		}
		if name = strings.TrimSpace(name); name == "" {
			return nil, line.Errorf("no name follows the GUID %#016x", guid)
		}
		if m[guid] == "" {
			m[guid] = name
		}
	}
	return m, nil
}

func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return ' '
}

// Apply returns the fabric with the map's names as descriptions. IDs stay the same.
func (m Map) Apply(f *topo.Fabric) *topo.Fabric {
	if len(m) == 0 {
		return f
	}
	named := *f
	named.Nodes = slices.Clone(f.Nodes)
	for i := range named.Nodes {
		if name, mapped := m[named.Nodes[i].GUID]; mapped {
			named.Nodes[i].Desc = name
		}
	}
	return &named
}
