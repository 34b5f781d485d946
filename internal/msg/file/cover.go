package file

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/msg/datatype"
)

// cover says which bytes of a range are written. Counting them would not do, since
// the ranks' bytes may overlap.
type cover struct {
	marks []byte // one for each grain of the range, which is written if it is 1
	shift int    // a grain is as large as the runs allow
	ones  []byte
}

// mark starts afresh with the clients' runs, which lie in size bytes from low on.
func (c *cover) mark(clients []party, low, size int64) {
	edges, longest := size, int64(0)
	for i := range clients {
		for _, r := range clients[i].runs {
			if edges, longest = edges|(r.At-low)|r.Length, max(longest, r.Length); r.Count > 1 {
				edges |= r.Step
			}
		}
	}
	c.shift = bits.TrailingZeros64(uint64(edges))
	c.marks = slices.Grow(c.marks[:0], int(size>>c.shift))[:size>>c.shift]
	clear(c.marks)
	if n := int(longest >> c.shift); len(c.ones) < n {
		c.ones = bytes.Repeat([]byte{1}, n)
	}
	for i := range clients {
		for _, r := range clients[i].runs {
			grains := datatype.Runs{At: (r.At - low) >> c.shift, Length: r.Length >> c.shift, Step: r.Step >> c.shift, Count: r.Count}
			grains.Fill(addressOf(c.marks), addressOf(c.ones))
		}
	}
}

// from returns how many bytes in a row are written, from an offset on.
func (c *cover) from(offset int64) int64 { return c.find(0, offset) - offset }

// next returns the first offset that is written from one on, or the range's size.
func (c *cover) next(offset int64) int64 { return c.find(1, offset) }

func (c *cover) find(mark byte, offset int64) int64 {
	if i := bytes.IndexByte(c.marks[offset>>c.shift:], mark); i >= 0 {
		return offset + int64(i)<<c.shift
	}
	return int64(len(c.marks)) << c.shift
}
