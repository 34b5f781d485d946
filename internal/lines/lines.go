// Package lines reads large text files as people save them, and says on which line a fault is.
package lines

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read calls visit with the number and the trimmed text of each line that
// is not blank, and puts the file's name and that number before any error.
func Read(name string, r io.Reader, visit func(number int, line string) error) error {
	return ReadBytes(name, r, func(number int, line []byte) error { return visit(number, string(line)) })
}

// ReadBytes is Read for files of gigabytes. A line is valid until visit returns.
func ReadBytes(name string, r io.Reader, visit func(number int, line []byte) error) error {
	lines := bufio.NewScanner(transform.NewReader(bufio.NewReaderSize(r, bufio.MaxScanTokenSize), unicode.BOMOverride(transform.Nop)))
	lines.Split(scanLines)
	number := 1
	for ; lines.Scan(); number++ {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			if err := visit(number, line); err != nil {
				return fmt.Errorf("%s:%d: %w", name, number, err)
			}
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("%s:%d: the line is longer than %d bytes", name, number, bufio.MaxScanTokenSize)
	case err != nil:
		return fmt.Errorf("%s:%d: %w", name, number, err)
	}
	return nil
}

// scanLines is bufio.ScanLines, except that a lone carriage return ends a line too.
func scanLines(data []byte, atEOF bool) (int, []byte, error) {
	advance, line, err := bufio.ScanLines(data, atEOF)
	first := line
	if advance == 0 {
		first = bytes.TrimSuffix(data, []byte("\r")) // which may be half of CRLF
	}
	if i := bytes.IndexByte(first, '\r'); i >= 0 {
		return i + 1, data[:i], nil
	}
	return advance, line, err
}
