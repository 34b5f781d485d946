// Package faults checks that a faulty program gets the right diagnosis, and a correct one none.
//
// Each file of testdata is a program in C, Fortran or Go. Its comments, after // or !, say
// how to run it and what must come of that:
//
//	// build: -O2 -fopenmp      more flags for the compiler, which has -g already
//	// run: -n 2 {} late        the arguments of weft run, with {} for the program
//	// status: 111              the run's exit status; 0 if there is no such line
//	// > weft: rank 0 ... {x}   a whole line of the output, after those before it
//	// only                     the output has no other lines
//	// never: deadlock          no line has this text
//	// until: runs on           end the run, with status 143, once a line has this text
//	// lines: 24                the output has at most so many
//
// A file may have several runs, each with the lines that follow it. In an expected line,
// "..." stands for any text, and {x} for FILE:LINE of the line that ends with @x.
//
// To try one file against a tree that is built already:
//
//	go test ./test/faults -run Diagnoses/tags.c -v -prefix $PWD/build
package faults
