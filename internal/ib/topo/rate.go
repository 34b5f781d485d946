package topo

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/ib/mad"
)

// Speed is the signalling rate of one lane. Zero means unknown.
type Speed uint8

// The lane speeds, slowest first.
const (
	SDR   = Speed(mad.SDR)
	DDR   = Speed(mad.DDR)
	QDR   = Speed(mad.QDR)
	FDR10 = Speed(mad.FDR10)
	FDR   = Speed(mad.FDR)
	EDR   = Speed(mad.EDR)
	HDR   = Speed(mad.HDR)
	NDR   = Speed(mad.NDR)
	XDR   = Speed(mad.XDR)
)

var (
	speedNames = []string{"???", "SDR", "DDR", "QDR", "FDR10", "FDR", "EDR", "HDR", "NDR", "XDR"}
	laneGbps   = []float64{0, 2, 4, 8, 10, 13.64, 25, 50, 100, 200}
	widths     = []uint8{1, 2, 4, 8, 12}
)

func (s Speed) known() Speed {
	if s > XDR {
		return 0
	}
	return s
}

func (s Speed) String() string { return speedNames[s.known()] }

// Rate is the width and speed of a link. The zero Rate means unknown.
type Rate struct {
	Width uint8 // lanes: 1, 2, 4, 8 or 12
	Speed Speed
}

// String formats the rate as ibnetdiscover does, such as 4xEDR.
func (r Rate) String() string { return fmt.Sprintf("%dx%s", r.Width, r.Speed) }

// Gbps returns the data rate after line coding, or 0 if it is unknown.
func (r Rate) Gbps() float64 { return float64(r.Width) * laneGbps[r.Speed.known()] }

// ParseRate reads a word such as 4xEDR. A speed newer than XDR is unknown.
func ParseRate(word string) (Rate, bool) {
	lanes, speed, found := strings.Cut(strings.ToUpper(word), "X")
	width, err := strconv.ParseUint(lanes, 10, 8)
	if !found || err != nil || !slices.Contains(widths, uint8(width)) {
		return Rate{}, false
	}
	return Rate{uint8(width), Speed(max(0, slices.Index(speedNames, speed)))}, true
}
