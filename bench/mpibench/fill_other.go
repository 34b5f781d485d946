//go:build !amd64

package main

const hasVectors = false

var (
	fillBlocks  func(values []float64, v float64)
	blocksEqual func(values []float64, v float64) bool
)
