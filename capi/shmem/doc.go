// Package shmem is the root of OpenSHMEM's C face. Its tests are in the package above.
//
//	generate  every routine as operation times type; writes the headers and routines_generated.c
//	front     libshmem.so.1: packs arguments, and reaches the core through libmpi_abi.so.1
//	face      handles, and the few entries that all routines come down to
package shmem

//go:generate go run ./generate
