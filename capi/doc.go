// Package capi is the root of the C face, and holds the tests that compile and
// run C programs against it.
//
//	table       every function and constant, once
//	generate    writes include/mpi.h and the files named *_generated.*
//	front       libmpi_abi.so.1: packs arguments, and loads the core on first use
//	core        libweft.so: the only cgo
//	trampoline  calls hot Go functions from C without cgo
//	face        handles, error handlers, and the body of each function
package capi

//go:generate go run ./generate
