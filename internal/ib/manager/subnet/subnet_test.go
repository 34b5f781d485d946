package subnet

import (
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/ib/mad"
)

func TestClaimsToALIDByStrength(t *testing.T) {
	book := LIDBook{1: {10, 10}, 2: {11, 11}, 3: {1, 1}, 4: {13, 13}}
	applicants := []Applicant{
		{GUID: 1, Current: 20},               // loses its place in the book to a port in use
		{GUID: 2, Current: 21},               // goes by the book
		{GUID: 5, Current: 10, Active: true}, // stays
		{GUID: 6, Current: 1},                // may not take an absent port's
		{GUID: 7, Current: 13, Active: true}, // yields to the port that the book confirms
		{GUID: 4, Current: 13, Active: true},
		{GUID: 8, Current: 6, Active: true, LMC: 2}, // is misaligned
	}
	book.Assign(applicants, 100)
	for i, want := range []uint16{20, 11, 10, 2, 3, 13, 4} {
		if applicants[i].LID != want {
			t.Errorf("port %d got LID %d, want %d", applicants[i].GUID, applicants[i].LID, want)
		}
	}
	if book[3] != (LIDRange{1, 1}) || book[8] != (LIDRange{4, 7}) {
		t.Errorf("the book is %v", book)
	}
}

func TestAssignNeverOverlapsAndSettles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lid, top, lmc := rapid.Uint16Max(70), rapid.IntRange(0, 64).Draw(t, "top"), rapid.Uint8Max(3).Draw(t, "lmc")
		book := LIDBook{}
		for guid, first := range rapid.MapOf(rapid.Uint64Range(1, 40), lid).Draw(t, "book") {
			book[guid] = LIDRange{first + 1, first + 1 + first%3}
		}
		applicants := make([]Applicant, rapid.IntRange(0, 30).Draw(t, "ports"))
		for i := range applicants {
			applicants[i] = Applicant{GUID: uint64(i + 1), LMC: lmc, Current: lid.Draw(t, "current"), Active: rapid.Bool().Draw(t, "active")}
		}
		book.Assign(applicants, top)
		granted := map[uint16]bool{}
		for _, a := range applicants {
			if a.LID != 0 && (granted[a.LID] || a.LID%(1<<lmc) != 0 || int(a.LID)+1<<lmc-1 > top) {
				t.Fatalf("%+v", applicants)
			}
			granted[a.LID] = true
		}
		if delete(granted, 0); len(granted) != min(len(applicants), max((top+1)>>lmc-1, 0)) {
			t.Fatalf("only %d ports got LIDs", len(granted))
		}
		if read, err := ParseLIDBook("guid2lid", string(book.Format())); err != nil || !maps.Equal(read, book) {
			t.Fatalf("%v was read back as %v: %v", book, read, err)
		}
		if book.Assign(applicants, top) {
			t.Fatal("a second assignment changed the book")
		}
	})
}

func TestQuirks(t *testing.T) {
	rules, err := ParseQuirks("q", "Vendor 0x2C9, device=7: max_mtu=2048 max_vls 15\r\nguid=5 max_smps=1 max_vls=4 # old firmware\n")
	if err != nil {
		t.Fatal(err)
	}
	for node, want := range map[mad.NodeInfo]Quirk{
		{Vendor: 0x2c9, Device: 8}:          NoQuirk,
		{Vendor: 0x2c9, Device: 7}:          {MaxMTU: 4, MaxVLs: 5, MaxSMPs: 255},
		{Vendor: 0x2c9, Device: 7, GUID: 5}: {MaxMTU: 4, MaxVLs: 3, MaxSMPs: 1},
	} {
		if got := rules.Of(&node); got != want {
			t.Errorf("%+v has %+v, want %+v", node, got, want)
		}
	}
	for text, want := range map[string]string{"vendor=1": "needs a vendor", "max_smps=1": "needs a vendor", "guid=1 max_mtu": "max_mtu:"} {
		if _, err := ParseQuirks("q", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func FuzzFiles(f *testing.F) {
	f.Add("0x0001000000000001 0x0004 0x0007\n\n")
	f.Add("vendor=1 device=2 guid=3 no_partition_enforcement max_mtu=256 max_vls=1 max_smps=2")
	f.Fuzz(func(t *testing.T, text string) {
		if book, err := ParseLIDBook("f", text); err == nil {
			book.Assign([]Applicant{{GUID: 1, LMC: 7}}, mad.MaxUnicastLID)
		}
		rules, _ := ParseQuirks("f", text)
		for _, rule := range rules {
			if rule.MaxSMPs == 0 || rule.MaxMTU == 0 || rule.MaxVLs == 0 {
				t.Errorf("%+v would stop a device", rule)
			}
		}
	})
}
