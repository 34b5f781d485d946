package pgas

import (
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
)

// What the library says of itself.
const (
	Major, Minor = 1, 5
	Vendor       = "Weft"
)

// SizeVariable sets the size of the symmetric heap.
const SizeVariable = "SHMEM_SYMMETRIC_SIZE"

const (
	defaultHeap = 1 << 30
	largestHeap = 1 << 40
)

// settings is the specification's environment variables.
type settings struct {
	heapSize             int64
	version, info, debug bool
}

// lookUp returns the first of some variables that is set.
func lookUp(names ...string) (name, value string, set bool) {
	for _, name := range names {
		if value, set := os.LookupEnv(name); set {
			return name, value, true
		}
	}
	return "", "", false
}

func readSettings() (s settings, err error) {
	_, _, s.version = lookUp("SHMEM_VERSION", "SMA_VERSION")
	_, _, s.info = lookUp("SHMEM_INFO", "SMA_INFO")
	_, _, s.debug = lookUp("SHMEM_DEBUG", "SMA_DEBUG")
	s.heapSize = defaultHeap
	// The last is Open MPI's.
	if name, text, _ := lookUp(SizeVariable, "SMA_SYMMETRIC_SIZE", "SHMEM_SYMMETRIC_HEAP_SIZE"); text != "" {
		var ok bool
		if s.heapSize, ok = parseSize(text); !ok {
			return s, fmt.Errorf("%s is %.40q, which is not a size of up to 1T, such as 512M or 1.5G", name, text)
		}
	}
	return s, nil
}

// parseSize reads a number and an optional multiplier, after which anything may follow.
func parseSize(text string) (int64, bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	shift := 0
	if i := strings.IndexAny(text, "kmgt"); i >= 0 {
		text, shift = strings.TrimSpace(text[:i]), 10+10*strings.IndexByte("kmgt", text[i])
	}
	number, err := strconv.ParseFloat(text, 64)
	size := math.Ceil(math.Ldexp(number, shift))
	return int64(size), err == nil && size >= 0 && size <= largestHeap
}

func (s settings) announce(w io.Writer, p *PE) {
	if p.me == 0 && (s.version || s.info) {
		fmt.Fprintf(w, "%s, OpenSHMEM %d.%d\n", Vendor, Major, Minor)
	}
	if p.me == 0 && s.info {
		fmt.Fprintf(w, `SHMEM_SYMMETRIC_SIZE  bytes of symmetric heap for each PE, with K, M, G or T (now %d)
SHMEM_VERSION         if set, print the version at start-up
SHMEM_INFO            if set, print this text
SHMEM_DEBUG           if set, each PE prints where its symmetric memory is
`, s.heapSize)
	}
	if s.debug {
		line := fmt.Sprintf("weft: PE %d shares memory with %d of %d; heap of %d bytes at %#x", p.me, p.Shared.Size(), p.count, p.heap.size, p.regions[0].Start)
		for _, r := range p.regions[1:] {
			if r.Size > 0 {
				line += fmt.Sprintf("; %d bytes of variables at %#x", r.Size, r.Start)
			}
		}
		fmt.Fprintln(w, line)
	}
}
