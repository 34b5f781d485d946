package subnet

import (
	"maps"
	"slices"
)

// LIDRange is the addresses of one port.
type LIDRange struct{ First, Last uint16 }

// LIDBook remembers the addresses of every port that has been seen, by its GUID.
type LIDBook map[uint64]LIDRange

// Applicant is an end port that needs addresses.
type Applicant struct {
	GUID    uint64
	LMC     uint8
	LID     uint16 // the result; if set beforehand, it stays
	Current uint16 // what the port holds now
	Active  bool   // and traffic may be using it
}

// Assign gives each applicant 2^LMC aligned LIDs, none above top, and enters
// them in the book. If there are too few, the last applicants get none. It
// reports whether the book changed.
func (b LIDBook) Assign(applicants []Applicant, top int) (changed bool) {
	taken := make([]bool, 1<<16+1<<7)
	reserved := make([]bool, 1<<16) // by a port in the book, present or not
	for _, r := range b {
		for lid := int(r.First); lid <= int(r.Last); lid++ {
			reserved[lid] = true
		}
	}
	grant := func(a *Applicant, first int, avoid []bool) {
		end := first + 1<<a.LMC
		if first == 0 || first%(1<<a.LMC) != 0 || end-1 > top ||
			slices.Contains(taken[first:end], true) || slices.Contains(avoid[first:end], true) {
			return
		}
		a.LID = uint16(first)
		fill(taken[first:end])
	}
	firstFree := func(avoid []bool) func(*Applicant) {
		var next [8]int // by LMC; what lies below is known to be unfit
		return func(a *Applicant) {
			for at := &next[a.LMC]; a.LID == 0 && *at <= top; *at += 1 << a.LMC {
				grant(a, *at, avoid)
			}
		}
	}
	for _, a := range applicants {
		if a.LID != 0 {
			fill(taken[a.LID:][:1<<a.LMC])
		}
	}
	// The claims to an address, strongest first.
	for _, claim := range []func(*Applicant){
		func(a *Applicant) {
			if a.Active && a.Current == b[a.GUID].First {
				grant(a, int(a.Current), taken)
			}
		},
		func(a *Applicant) {
			if a.Active {
				grant(a, int(a.Current), taken)
			}
		},
		func(a *Applicant) { grant(a, int(b[a.GUID].First), taken) },
		func(a *Applicant) { grant(a, int(a.Current), reserved) },
		firstFree(reserved),
		firstFree(taken),
	} {
		for i := range applicants {
			if applicants[i].LID == 0 {
				claim(&applicants[i])
			}
		}
	}
	return b.enter(applicants, taken)
}

// enter records the grants, and strikes out the absent ports that they displace.
func (b LIDBook) enter(applicants []Applicant, taken []bool) bool {
	before := maps.Clone(b)
	maps.DeleteFunc(b, func(_ uint64, r LIDRange) bool { return slices.Contains(taken[r.First:int(r.Last)+1], true) })
	for _, a := range applicants {
		if a.LID != 0 {
			b[a.GUID] = LIDRange{a.LID, a.LID + 1<<a.LMC - 1}
		}
	}
	return !maps.Equal(before, b)
}

func fill(marks []bool) {
	for i := range marks {
		marks[i] = true
	}
}
