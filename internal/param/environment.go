package param

import (
	"errors"
	"slices"
	"strings"
)

// The standard's settings for a program's start, which the C face reads.
var (
	InitialErrhandler = declare(kind[string]{"error handler", parseErrhandler}, Info{
		Name:    "initial_errhandler",
		Default: "mpi_errors_are_fatal",
		Help:    "What an error in a C program does until it sets a handler: mpi_errors_are_fatal, mpi_errors_abort or mpi_errors_return.",
	})
	MemoryAllocKinds = declare(text("list"), Info{
		Name:    "memory_alloc_kinds",
		Default: "mpi,system",
		Help:    "The kinds of memory that a C program asks to use as buffers. Only mpi and system, with their restrictors, are granted.",
	})
)

func parseErrhandler(text string) (string, error) {
	if name := strings.ToLower(text); slices.Contains([]string{"mpi_errors_are_fatal", "mpi_errors_abort", "mpi_errors_return"}, name) {
		return name, nil
	}
	return "", errors.New("want mpi_errors_are_fatal, mpi_errors_abort or mpi_errors_return")
}

// Strict is for checking that a program will work with other libraries.
var Strict = declare(boolean, Info{
	Name:    "strict",
	Default: "false",
	Help:    "Whether calls that break the standard, but that Weft can carry out, are errors. It turns off fast_calls.",
})
