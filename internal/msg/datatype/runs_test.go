package datatype

import (
	"slices"
	"testing"
)

func ascending(list []int64) bool {
	return slices.IsSorted(list) && len(slices.Compact(slices.Clone(list))) == len(list)
}

func checkRuns(t *testing.T, g generator, m *model, count int64) {
	want := m.addresses(count)
	if len(want) == 0 {
		return
	}
	if ascends := ascending(m.addresses(1)); (m.t.Trend() == Ascending) != ascends {
		t.Errorf("the trend is %d, but that it ascends is %t", m.t.Trend(), ascends)
	}
	ascends := ascending(want)
	g.inPieces(int64(len(want)), func(offset, n int64) {
		var got []int64
		for r := range m.t.Tiles(0).Runs(offset, n) {
			for i := range r.Size() {
				got = append(got, r.At+i/r.Length*r.Step+i%r.Length)
			}
		}
		if !slices.Equal(got, want[offset:offset+n]) {
			t.Errorf("the runs of %d bytes from %d lie at %v", n, offset, got)
		}
		if n == 0 {
			return
		}
		if at, _ := m.t.Locate(offset); at != want[offset] {
			t.Errorf("byte %d lies at %d, not %d", offset, want[offset], at)
		}
		limit := g.between(want[offset]-2, max(want[offset], want[offset+n-1])+2)
		if below, _ := slices.BinarySearch(got, limit); ascends && m.t.Below(limit, offset, n) != int64(below) {
			t.Errorf("%d of %d bytes from %d lie below %d, not %d", below, n, offset, limit, m.t.Below(limit, offset, n))
		}
	})
}

func checkImage(t *testing.T, m *model) {
	images := NewImage(ExternalSizer)
	image, err := images.Of(m.t)
	if err != nil || image.Size() != m.t.external {
		t.Fatalf("the image is %v, %v", image, err)
	}
	if got := images.Scalars(m.t, 2*image.Size()); got != 2*int64(len(m.entries)) {
		t.Errorf("two images hold %d scalars, not twice %d", got, len(m.entries))
	}
}

func TestImagesScaleOnlyWhatCountsElements(t *testing.T) {
	for _, c := range []struct {
		t            *Type
		size, extent int64
	}{
		{must(Vector(3, 1, 2, Long)), 12, 20},
		{must(HVector(3, 1, 16, Long)), 12, 36},
		{must(Subarray([]int64{4, 5}, []int64{2, 2}, []int64{1, 1}, OrderC, Long)), 16, 80},
		{must(Struct([]int64{1, 1}, []int64{0, 8}, []*Type{Float64, Char})), 9, 9},
		{LongInt, 8, 8},
	} {
		image, err := NewImage(ExternalSizer).Of(c.t)
		if err != nil || image.Size() != c.size || image.Extent() != c.extent {
			t.Errorf("combiner %d: size %d and extent %d, not %d and %d (%v)", c.t.Combiner(), image.Size(), image.Extent(), c.size, c.extent, err)
		}
	}
}
