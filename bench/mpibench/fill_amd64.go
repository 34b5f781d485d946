package main

import "golang.org/x/sys/cpu"

var hasVectors = cpu.X86.HasAVX2

//go:noescape
func fillBlocks(values []float64, v float64)

//go:noescape
func blocksEqual(values []float64, v float64) bool
