package route

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/ib/topo"
	"github.com/weft/weft/internal/lines"
)

// maxDumpEntries bounds the memory that a file can claim: 5,000 full tables.
const maxDumpEntries = 1 << 28

// Dump is a set of forwarding tables read from a file.
type Dump struct {
	rows   map[uint64][]uint8 // by switch GUID
	owners []uint64           // by LID: a port's GUID, or 0 if the file does not say
	cut    error              // why the file seems to be cut off
	end    string             // its name and last line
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

	number  int  // of the latest line
	longest int  // the highest LID that an earlier table lists
	top     int  // and that this one does
	totals  bool // an earlier table ended with its total
	open    bool // this one has not
}

// ReadDump parses forwarding tables as OpenSM dumps them (opensm-lfts.dump or
// opensm.fdbs), or as ibroute and dump_fts print them. Errors start with name
// and the line.
func ReadDump(name string, r io.Reader) (*Dump, error) {
	d := dumpReader{Dump: Dump{rows: map[uint64][]uint8{}}}
	if err := lines.ReadBytes(name, r, d.line); err != nil {
		return nil, err
	}
	if d.row == nil {
		return nil, fmt.Errorf(`%s: no line starts a table, as "Unicast lids [0-9] of switch Lid 1 guid 0x..." would`, name)
	}
	d.rows[d.guid] = d.row
	if d.open && (d.totals || d.top < d.longest) {
		d.cut = fmt.Errorf("%s:%d: the table of the switch %#016x does not end as the others do; is the file cut off?", name, d.number, d.guid)
	}
	d.end = fmt.Sprintf("%s:%d", name, d.number)
	return &d.Dump, nil
}

// quick takes an entry as the tools print it, once its LID's owner is settled.
func (d *dumpReader) quick(line []byte) bool {
	const shortest = len("0x0001 003")
	if len(line) < shortest || line[0] != '0' || line[1] != 'x' || line[6] != ' ' {
		return false
	}
	var pair [2]byte
	if _, err := hex.Decode(pair[:], line[2:6]); err != nil {
		return false
	}
	lid, rest := int(pair[0])<<8|int(pair[1]), bytes.TrimPrefix(line[7:], []byte(": "))
	if len(rest) < 3 || len(rest) > 3 && rest[3] != ' ' || lid < len(d.row) || lid >= min(cap(d.row), len(d.owners)) {
		return false
	}
	hundreds, tens, ones := rest[0]-'0', rest[1]-'0', rest[2]-'0'
	port := 100*int(hundreds) + 10*int(tens) + int(ones)
	if max(hundreds, tens, ones) > 9 || port > int(topo.NoRoute) || d.owners[lid] == 0 && bytes.ContainsAny(rest, "gG") {
		return false
	}
	d.grow(lid)
	d.row[lid], d.top = uint8(port), max(d.top, lid)
	return true
}

func (d *dumpReader) grow(lid int) {
	for len(d.row) <= lid {
		d.row = append(d.row, topo.NoRoute)
	}
}

func (d *dumpReader) line(number int, line []byte) error {
	if d.number = number; d.quick(line) {
		return nil
	}
	text := strings.ReplaceAll(string(line), "\u00a0", " ")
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
		if d.entries += len(d.row); d.entries > maxDumpEntries {
			return fmt.Errorf("the tables have more than %d entries", maxDumpEntries)
		}
		d.guid, d.row = guid, make([]uint8, 0, len(d.row))
		d.longest, d.top, d.open = max(d.longest, d.top), 0, true
		return err
	}
	if d.row != nil && strings.HasSuffix(strings.ToLower(text), "dumped") {
		d.totals, d.open = true, false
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
	if d.top = max(d.top, int(lid)); strings.EqualFold(portText, "unreachable") {
		return nil
	}
	port, err := strconv.ParseUint(portText, 10, 8)
	if err != nil {
		return fmt.Errorf("%.20q is not a port number", portText)
	}
	d.grow(int(lid))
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
		row, table := d.rows[g.Nodes[sw].GUID], tables.Edit(sw)
		for lid, from := range source {
			if from >= 0 && from < len(row) {
				table[lid] = row[from]
			}
		}
	}
	return tables
}
