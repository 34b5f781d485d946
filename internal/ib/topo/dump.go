package topo

import (
	"bufio"
	"fmt"
	"strings"
)

// DumpName returns a description without what would end it early in one of OpenSM's dumps.
func DumpName(desc string) string {
	return strings.Map(func(r rune) rune {
		if i := strings.IndexRune("{}'", r); i >= 0 {
			return rune("()`"[i])
		}
		return r
	}, Printable(desc))
}

// Dump writes the tables as opensm-lfts.dump, which the file engine loads. Unless
// described, an entry names only the GUID of its port, which halves the file. It
// leaves errors to the writer's Flush.
func (t *Tables) Dump(w *bufio.Writer, f *Fabric, lids *LIDs, described bool) {
	// All tables are the same text but for the three digits of each port.
	var text []byte
	digits := make([]int, lids.Top()+1)
	for lid := range digits {
		p := lids.Owner(LID(lid))
		if p == NoPort {
			continue
		}
		digits[lid] = len(text) + len("0x0001 ")
		if node := &f.Nodes[f.Ports[p].Node]; described {
			kind := [...]string{Adapter: "Channel Adapter", Switch: "Switch", Router: "Router"}[node.Kind]
			text = fmt.Appendf(text, "0x%04x 000 # %s portguid 0x%016x: '%s'\n", lid, kind, f.Ports[p].GUID, DumpName(node.Desc))
		} else {
			text = fmt.Appendf(text, "0x%04x 000 # portguid 0x%016x\n", lid, f.Ports[p].GUID)
		}
	}
	for sw := range NodeID(f.Switches) {
		own, _ := lids.Of(f.Port(sw, 0))
		fmt.Fprintf(w, "Unicast lids [0-%d] of switch Lid %d guid 0x%016x ('%s'):\n", lids.Top(), own, f.Nodes[sw].GUID, DumpName(f.Nodes[sw].Desc))
		for lid, at := range digits {
			if port := t.Get(sw, LID(lid)); at != 0 {
				text[at], text[at+1], text[at+2] = '0'+port/100, '0'+port/10%10, '0'+port%10
			}
		}
		_, _ = w.Write(text)
		fmt.Fprintf(w, "%d lids dumped\n", lids.Top())
	}
}
