package route

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/ib/topo"
)

// maxDumpEntries bounds the memory that a file can claim: 5,000 full tables.
const maxDumpEntries = 1 << 28

// Dump is a set of forwarding tables read from a file.
type Dump struct {
	rows   map[uint64][]uint8 // by switch GUID
	owners []uint64           // by LID: a port's GUID, or 0 if the file does not say
}

var (
	tableHeading = topo.Pattern(`(?i)^(?:unicast\s+lids\s.*?\sguid|\w*dump_ucast_routes:\s*switch)\s+0x([0-9a-f]{1,16})\b`)
	// Column titles, totals, comments and the tools' warnings.
	dumpNoise = topo.Pattern(`(?i)^(#|lid\s|port\s+info|\d+\s+(valid\s+)?lids\s+dumped|ibwarn:|\*\*\* warning)`)
)

type dumpReader struct {
	Dump
	guid    uint64
	row     []uint8 // of the switch that is being read; nil before the first
	entries int
}

// ReadDump parses forwarding tables as OpenSM dumps them (opensm-lfts.dump or
// opensm.fdbs), or as ibroute and dump_fts print them. Errors start with name
// and the line.
func ReadDump(name string, r io.Reader) (*Dump, error) {
	d := dumpReader{Dump: Dump{rows: map[uint64][]uint8{}}}
	if err := topo.ReadLines(name, r, d.line); err != nil {
		return nil, err
	}
	if d.row == nil {
		return nil, fmt.Errorf(`%s: no line starts a table, as "Unicast lids [0-9] of switch Lid 1 guid 0x..." would`, name)
	}
	d.rows[d.guid] = d.row
	return &d.Dump, nil
}

func (d *dumpReader) line(_ int, text string) error {
	text = strings.ReplaceAll(text, "\u00a0", " ")
	if len(text) > 2 && strings.EqualFold(text[:2], "0x") {
		return d.entry(text[2:])
	}
	if m := tableHeading().FindStringSubmatch(text); m != nil {
		guid, err := strconv.ParseUint(m[1], 16, 64)
		if d.row != nil {
			d.rows[d.guid] = d.row
		}
		if d.rows[guid] != nil {
			return fmt.Errorf("a second table for the switch %#016x", guid)
		}
		d.guid, d.row = guid, []uint8{}
		return err
	}
	if d.row == nil || dumpNoise().MatchString(text) {
		return nil
	}
	return fmt.Errorf("expected a LID and a port, such as 0x0001 003, not %.60q", text)
}

// cutWord returns the first word, and what follows it and any colon.
func cutWord(text string) (word, rest string) {
	end := strings.IndexAny(text, " \t:#")
	if end < 0 {
		return text, ""
	}
	return text[:end], strings.TrimLeft(text[end:], " \t:")
}

func (d *dumpReader) entry(text string) error {
	if d.row == nil {
		return errors.New("an entry comes before any switch")
	}
	lidText, text := cutWord(text)
	portText, text := cutWord(text)
	lid, err := strconv.ParseUint(lidText, 16, 16)
	if err != nil || lid > uint64(topo.MaxLID) {
		return fmt.Errorf("%.20q is not a unicast LID", "0x"+lidText)
	}
	if strings.EqualFold(portText, "unreachable") {
		return nil
	}
	port, err := strconv.ParseUint(portText, 10, 8)
	if err != nil {
		return fmt.Errorf("%.20q is not a port number", portText)
	}
	for ; len(d.row) <= int(lid); d.entries++ {
		d.row = append(d.row, topo.NoRoute)
	}
	if d.entries > maxDumpEntries {
		return fmt.Errorf("the tables have more than %d entries", maxDumpEntries)
	}
	if old := d.row[lid]; old != topo.NoRoute && old != uint8(port) {
		return fmt.Errorf("LID %#04x has port %d already", lid, old)
	}
	d.row[lid] = uint8(port)
	return d.owner(int(lid), text)
}

// owner notes the GUID in an entry's comment. Every table repeats it, so the first counts.
func (d *dumpReader) owner(lid int, comment string) error {
	d.owners = append(d.owners, make([]uint64, max(lid+1-len(d.owners), 0))...)
	if d.owners[lid] != 0 {
		return nil
	}
	_, rest, found := strings.Cut(strings.ToLower(comment), "portguid")
	if !found {
		return nil
	}
	word, _ := cutWord(strings.TrimSpace(rest))
	guid, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimSuffix(word, ")"), "0x"), 16, 64)
	if err != nil {
		return fmt.Errorf("%.30q is not a port GUID", word)
	}
	d.owners[lid] = guid
	return nil
}

// tablesFor lays the dump over a fabric. Where it names the port behind a LID,
// the routes follow that port to the LID that it has now.
func (d *Dump) tablesFor(g *graph, lids *topo.LIDs) *topo.Tables {
	dumped := map[uint64][]int{} // LIDs by port GUID
	for lid, guid := range d.owners {
		if guid != 0 {
			dumped[guid] = append(dumped[guid], lid)
		}
	}
	source := slices.Repeat([]int{-1}, len(g.dests))
	for _, lid := range g.ownedLIDs() {
		if own := dumped[g.Ports[lids.Owner(topo.LID(lid))].GUID]; own != nil {
			source[lid] = own[int(g.dests[lid].offset)%len(own)]
		} else if lid < len(d.owners) && d.owners[lid] == 0 {
			source[lid] = lid
		}
	}
	tables := topo.NewTables(g.Fabric, topo.LID(len(g.dests)-1))
	for sw := range topo.NodeID(g.Switches) {
		row := d.rows[g.Nodes[sw].GUID]
		for lid, from := range source {
			if from >= 0 && from < len(row) {
				tables.Set(sw, topo.LID(lid), row[from])
			}
		}
	}
	return tables
}
