package subnet

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/weft/weft/internal/ib/conf"
	"github.com/weft/weft/internal/ib/mad"
)

// ParseLIDBook reads OpenSM's guid2lid: a port GUID, its first LID and its last on each line.
func ParseLIDBook(file, text string) (LIDBook, error) {
	book := LIDBook{}
	for line := range conf.Lines(file, text) {
		words := strings.Fields(line.Text)
		if len(words) != 3 {
			return nil, line.Errorf("expected a port GUID and its first and last LID, not %.60q", line.Text)
		}
		guid, badGUID := conf.Number(words[0], 1, math.MaxUint64)
		first, badFirst := conf.Number(words[1], 1, mad.MaxUnicastLID)
		last, badLast := conf.Number(words[2], first, min(first+127, mad.MaxUnicastLID))
		if err := cmp.Or(badGUID, badFirst, badLast); err != nil {
			return nil, line.Errorf("%w", err)
		}
		book[guid] = LIDRange{uint16(first), uint16(last)}
	}
	return book, nil
}

// Format returns the book as a guid2lid file. OpenSM needs the blank lines.
func (b LIDBook) Format() []byte {
	var text []byte
	for _, guid := range slices.Sorted(maps.Keys(b)) {
		text = fmt.Appendf(text, "0x%016x 0x%04x 0x%04x\n\n", guid, b[guid].First, b[guid].Last)
	}
	return text
}
