package accord

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/weft/weft/internal/msg/trail"
)

// End says why a rank will call no more collectives on a communicator.
type End uint8

// The ends.
const (
	Open End = iota
	Freed
	Finalized
)

// Standing is a rank's place in a communicator, and how far it has got.
type Standing struct {
	Counts Counts
	// Rank is in the rank's own group, which starts at First among all members.
	Rank, First, JobRank int32
	// Second is where an intercommunicator's second group starts, and otherwise 0.
	Second int32
	End    End
	// Told says that the rank has heard of a disagreement, which is then no news.
	Told bool
	// Excused says that a call of its was refused, and so may be missing from its counts.
	Excused bool
}

// Account is what one rank knows of its collectives on a communicator.
type Account struct {
	Standing
	entries [lanes][]entry
	labels  map[trail.Call]label
	calls   *trail.Trail // nil for another rank's
}

// label is a call in words.
type label struct{ name, where string }

// Account describes a ledger, which may be nil. It is good until the next Enter.
func (l *Ledger) Account(s Standing, calls *trail.Trail) *Account {
	a := &Account{Standing: s, calls: calls}
	for i := 0; l != nil && i < len(l.lanes); i++ {
		a.entries[i] = l.lanes[i].entries()
	}
	return a
}

// at returns the entry that stands for a call, or nil if it is forgotten or yet to come.
func (a *Account) at(p Place) *entry {
	entries := a.entries[p.Lane]
	i, found := slices.BinarySearchFunc(entries, p.Number, func(e entry, number uint64) int { return cmp.Compare(e.From, number) })
	if !found {
		i--
	}
	if i < 0 || p.Number > a.Counts[p.Lane] {
		return nil
	}
	return &entries[i]
}

func (a *Account) label(call trail.Call) label {
	if a.calls == nil || call == 0 {
		return a.labels[call]
	}
	return label{a.calls.Name(call), a.calls.Where(call)}
}

// Behind reports whether the rank may yet make a call that another has made.
func (s *Standing) Behind(other *Standing) bool {
	return s.End == Open && (s.Counts[Blocking] < other.Counts[Blocking] || s.Counts[Requested] < other.Counts[Requested])
}

type header struct {
	Standing
	Entries [lanes]uint16
}

// Append encodes the account. It adds the calls' names and places while the whole is below a size.
func (a *Account) Append(data []byte, labelsUpTo int) []byte {
	data = appendFixed(data, &header{a.Standing, [lanes]uint16{uint16(len(a.entries[0])), uint16(len(a.entries[1]))}})
	all := slices.Concat(a.entries[:]...)
	data = appendFixed(data, all)
	done := map[trail.Call]bool{}
	for i := 0; i < len(all) && len(data) < labelsUpTo; i++ {
		if call := all[i].Call; !done[call] {
			l := a.label(call)
			if longer := append(appendFixed(data, call), l.name+"\x00"+l.where+"\x00"...); len(longer) <= labelsUpTo {
				data = longer
			}
			done[call] = true
		}
	}
	return data
}

func appendFixed(data []byte, value any) []byte {
	data, _ = binary.Append(data, binary.LittleEndian, value) // its size is fixed
	return data
}

// ParseAccount undoes Append. It returns nil for anything else.
func ParseAccount(data []byte) *Account {
	var h header
	r := bytes.NewBuffer(data)
	if binary.Read(r, binary.LittleEndian, &h) != nil || max(h.Entries[0], h.Entries[1]) > depth {
		return nil
	}
	a := &Account{Standing: h.Standing, labels: map[trail.Call]label{}}
	for i, n := range h.Entries {
		if a.entries[i] = make([]entry, n); binary.Read(r, binary.LittleEndian, a.entries[i]) != nil {
			return nil
		}
	}
	text := func() string {
		field, _ := r.ReadBytes(0) // one that is cut short is still of use
		return string(bytes.TrimSuffix(field, []byte{0}))
	}
	for call := trail.Call(0); binary.Read(r, binary.LittleEndian, &call) == nil; {
		a.labels[call] = label{text(), text()}
	}
	return a
}
