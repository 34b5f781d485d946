package main

import (
	"slices"
	"testing"
)

func TestEveryElementIsWrittenAndChecked(t *testing.T) {
	for n := range 5 * block {
		all := make([]float64, n+2)
		values := all[1 : n+1]
		fill(values, 3)
		if slices.Contains(values, 0) || all[0] != 0 || all[n+1] != 0 || !allEqual(values, 3) {
			t.Fatalf("filling %d gave %v", n, all)
		}
		for k := range values {
			if values[k] = 4; allEqual(values, 3) {
				t.Fatalf("element %d of %d is not checked", k, n)
			}
			values[k] = 3
		}
	}
}
