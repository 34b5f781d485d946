package subnet

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/weft/weft/internal/ib/conf"
)

// KeyBook remembers the M_Key of each port that has one, by its GUID.
type KeyBook map[uint64]uint64

// ParseKeyBook reads OpenSM's guid2mkey: a port GUID and its key on each line.
// Its errors quote nothing of the file.
func ParseKeyBook(file, text string) (KeyBook, error) {
	book := KeyBook{}
	for line := range conf.Lines(file, text) {
		words := append(strings.Fields(line.Text), "")
		guid, badGUID := conf.Number(words[0], 1, math.MaxUint64)
		key, badKey := conf.Number(words[1], 0, math.MaxUint64)
		if len(words) != 3 || badGUID != nil || badKey != nil {
			return nil, line.Errorf("expected a port GUID and its M_Key, each like 0x0002c90300a1b2c3")
		}
		if book[guid] = key; key == 0 {
			delete(book, guid)
		}
	}
	return book, nil
}

// Format returns the book as a guid2mkey file. OpenSM needs the blank lines.
func (b KeyBook) Format() []byte {
	var text []byte
	for _, guid := range slices.Sorted(maps.Keys(b)) {
		text = fmt.Appendf(text, "0x%016x 0x%016x\n\n", guid, b[guid])
	}
	return text
}
