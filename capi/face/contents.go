package face

import (
	"github.com/weft/weft/internal/msg/datatype"
	"github.com/weft/weft/internal/msg/errs"
)

func typeEnvelopeLarge(t *typeObject) (integers, addresses, counts, datatypes int64, combiner int) {
	integers, addresses, counts, datatypes = t.Envelope()
	return integers, addresses, counts, datatypes, int(t.Combiner())
}

var madeLarge = errs.NewFlaw(errs.Type, "a _c constructor made the datatype, so only the _c form can decode it")

func typeEnvelope(t *typeObject) (integers, addresses, datatypes int64, combiner int, flaw errs.Flaw) {
	if t.Large() {
		flaw = madeLarge
	}
	integers, addresses, _, datatypes = t.Envelope()
	return integers, addresses, datatypes, int(t.Combiner()), flaw
}

func typeContents(t *typeObject, maxIntegers, maxAddresses, maxTypes int64, integers array[int32], addresses numbers, handles array[handle]) error {
	if t.Large() {
		return madeLarge.Err()
	}
	return typeContentsLarge(t, maxIntegers, maxAddresses, 0, maxTypes, integers, addresses, numbers{}, handles)
}

func typeContentsLarge(t *typeObject, maxIntegers, maxAddresses, maxCounts, maxTypes int64, integers array[int32], addresses, counts numbers, handles array[handle]) error {
	if t.Combiner() == datatype.CombinerNamed {
		return errs.New(errs.Type, "%v is a named datatype, which has no contents", t.Type)
	}
	c := t.Contents()
	copy(room(integers, maxIntegers, len(c.Integers)), convert[int32](c.Integers))
	copy(room(array[int64]{addresses.address, addresses.name}, maxAddresses, len(c.Addresses)), c.Addresses)
	copy(room(array[int64]{counts.address, counts.name}, maxCounts, len(c.LargeCounts)), c.LargeCounts)
	for i, cells := 0, room(handles, maxTypes, len(c.Types)); i < len(cells); i++ {
		cells[i] = shareType(c.Types[i])
	}
	return nil
}

// room returns the first n elements of an array that has capacity for them.
func room[T any](a array[T], capacity int64, n int) []T {
	if capacity < int64(n) {
		reject(errs.Arg, "max_%s is %d, and the datatype has %d", a.name, capacity, n)
	}
	return a.first(int64(n))
}
