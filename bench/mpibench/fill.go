package main

// A C compiler turns these two loops into vector instructions. Go's does not, so
// whole blocks go to assembly where there is some.

const block = 8 // doubles

func fill(values []float64, v float64) {
	if whole := len(values) &^ (block - 1); whole > 0 && hasVectors {
		fillBlocks(values[:whole], v)
		values = values[whole:]
	}
	for k := range values {
		values[k] = v
	}
}

func allEqual(values []float64, v float64) bool {
	if whole := len(values) &^ (block - 1); whole > 0 && hasVectors {
		if !blocksEqual(values[:whole], v) {
			return false
		}
		values = values[whole:]
	}
	for _, got := range values {
		if got != v {
			return false
		}
	}
	return true
}
