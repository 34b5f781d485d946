//go:build !race

package sys

// RaceDetector reports whether the program was built with -race.
const RaceDetector = false
