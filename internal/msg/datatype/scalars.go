package datatype

import "iter"

// Scalars yields the basic elements of one element, in the order of its stream.
func (t *Type) Scalars() iter.Seq[*Type] {
	return func(yield func(*Type) bool) {
		if t.period != nil {
			t.period.repeatScalars(t.scalars/t.period.scalars, yield)
		}
	}
}

func (t *Type) repeatScalars(times int64, yield func(*Type) bool) bool {
	for range times {
		if len(t.terms) == 0 && !yield(t) {
			return false
		}
		for _, term := range t.terms {
			if !term.period.repeatScalars(term.count, yield) {
				return false
			}
		}
	}
	return true
}
