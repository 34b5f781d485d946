package verify

import "slices"

// Impatient returns a Verifier that gives up its search for an order early.
func Impatient(steps int) *Verifier { return &Verifier{searchLimit: steps} }

// SameCounts reports whether two verifiers have counted the same turns and dead ends.
func (v *Verifier) SameCounts(w *Verifier) bool {
	a, b := &v.tally, &w.tally
	return slices.Equal(a.uses, b.uses) && slices.Equal(a.masks, b.masks) && slices.Equal(a.deadEnds, b.deadEnds)
}
