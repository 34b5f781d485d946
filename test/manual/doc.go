// Package manual checks README.md and docs/ against the product.
//
// The sh and console blocks of a page run in order, in one shell, in a directory
// with the repository's top folders and the files of testdata. A block of
// source whose first line is a comment with a file's name is saved as that.
//
//   - A line "# Needs WHAT" keeps the rest of its block from running. But "# Needs a
//     running weft sm" gets one, on a simulated fabric.
//   - A command must succeed, unless its comment ends in "status N".
//   - In a console block, commands start with "$ ". The lines after one must come in
//     its output, in that order, and "..." in them stands for any text.
//   - make only says what it would do, since its targets are CI's own steps.
package manual
