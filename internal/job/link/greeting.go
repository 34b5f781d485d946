package link

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/job/pmi/release"
)

// A daemon's first words are a line of marker, release, version and details. The
// first two mean the same in every release, so that any two can name each other.
const (
	marker  = "weft-daemon"
	version = 1

	// maxPreamble is how much a shell's start-up files may print before that line.
	maxPreamble = 1 << 20
)

func greet(w io.Writer, details ...string) error {
	_, err := fmt.Fprintf(w, "\n%s %s %d %s\n", marker, release.Name(), version, strings.Join(details, " "))
	return err
}

// Mismatch is the error for a daemon of another release.
type Mismatch struct{ Theirs string }

func (m *Mismatch) Error() string {
	return fmt.Sprintf("it has Weft %.60s, and this host has Weft %s; install one release on all hosts", m.Theirs, release.Name())
}

// readGreeting skips to the next greeting, and returns its details even if the release is wrong.
func readGreeting(r *bufio.Reader) (details []string, err error) {
	for skipped := 0; skipped < maxPreamble; {
		line, err := r.ReadSlice('\n')
		if err != nil && err != bufio.ErrBufferFull { //nolint:errorlint // never wrapped
			return nil, err
		}
		skipped += len(line)
		_, rest, found := strings.Cut(string(line), marker+" ")
		switch words := strings.Fields(rest); {
		case !found || len(words) < 2:
		case words[0] != release.Name():
			return words[2:], &Mismatch{words[0]}
		case words[1] != strconv.Itoa(version):
			return words[2:], &Mismatch{words[0] + " of another build"}
		default:
			return words[2:], nil
		}
	}
	return nil, fmt.Errorf("its shell printed %d KiB and did not start Weft", maxPreamble>>10)
}
