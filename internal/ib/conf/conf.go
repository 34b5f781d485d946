// Package conf reads what OpenSM's configuration files have in common: lines,
// comments and numbers.
package conf

import (
	"fmt"
	"io"
	"iter"
	"os"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileSize is far above the largest real file, and stops a mistaken path to
// a device or a disk image from filling memory.
const MaxFileSize = 64 << 20

// Read returns the text of a file.
func Read(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // only read
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), MaxFileSize+1))
	if len(text) > MaxFileSize {
		return "", fmt.Errorf("%s: larger than %d MiB", path, MaxFileSize>>20)
	}
	return string(text), err
}

// Line is a line of a file, without its comment and outer spaces.
type Line struct {
	File   string
	Number int
	Text   string
}

// Errorf returns an error that starts with the place of l.
func (l Line) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", l.File, l.Number, fmt.Errorf(format, args...))
}

// Lines yields the lines of text that hold more than a comment.
func Lines(file, text string) iter.Seq[Line] {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	return func(yield func(Line) bool) {
		number := 0
		for line := range strings.Lines(text) {
			number++
			line, _, _ = strings.Cut(line, "#")
			if line = strings.TrimSpace(line); line != "" && !yield(Line{file, number, line}) {
				return
			}
		}
	}
}

// Number parses a number as C does (0x for hexadecimal), from least to most.
func Number(text string, least, most uint64) (uint64, error) {
	value, err := strconv.ParseUint(text, 0, 64)
	switch {
	case len(text) > 8 && text[0] == '0' && text[1] <= '9': // C would take it for octal
		return 0, fmt.Errorf("%.40q looks like a GUID: write 0x before it", text)
	case err == nil && least <= value && value <= most:
		return value, nil
	case most > 0xFFFFFFFF:
		return 0, fmt.Errorf("%.40q is not a 64-bit number such as 0x0002c90300a1b2c3", text)
	}
	return 0, fmt.Errorf("%.40q is not a number from %d to %d", text, least, most)
}
