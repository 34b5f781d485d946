// Package fortran is the Fortran face: mpif.h, the modules mpi and mpi_f08, and the
// libraries behind them. All are generated from capi/table. The libraries are C that
// converts arguments and calls a front, so they build without a Fortran compiler, and
// once for each ABI.
package fortran

//go:generate go run ./generate
