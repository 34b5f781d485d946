package topo

import (
	"fmt"
	"strconv"
	"strings"
)

// portLine is one cable as a topology file describes it:
//
//	[1](guid) "peer"[8](guid) # lid 246 lmc 0 "peer's description" lid 119 4xNDR
type portLine struct {
	node, line int
	near, far  portRef
	peerName   string
	rate       Rate
	address    address // of the near port
}

type portRef struct {
	num  uint8
	guid uint64
}

// ibsim takes a link's widths and speeds as masks, with the bits of PortInfo.
var simMasks = map[string][]Rate{
	"w": {{Width: 1}, {Width: 4}, {Width: 8}, {Width: 12}, {Width: 2}},
	"s": {{Speed: SDR}, {Speed: DDR}, {Speed: QDR}},
	"e": {{Speed: FDR}, {Speed: EDR}, {Speed: HDR}, {Speed: NDR}},
}

func parsePortLine(text string) (link portLine, err error) {
	if link.near, text, err = cutPortRef(text); err != nil {
		return link, err
	}
	var quoted bool
	if link.peerName, text, quoted = cutBetween(text, `"`, `"`); !quoted {
		return link, fmt.Errorf("expected the quoted name of the node at the far end of port %d", link.near.num)
	}
	if link.far, text, err = cutPortRef(text); err != nil {
		return link, err
	}
	before, _, after, quoted := cutQuoted(text)
	if !quoted {
		before, after = text, ""
	}
	link.address = parseAddress(before)
	link.rate = parseLinkRate(before + " " + after)
	return link, nil
}

// cutPortRef reads "[7]", then the label and the GUID that may follow it.
func cutPortRef(text string) (ref portRef, rest string, err error) {
	digits, rest, found := cutBetween(text, "[", "]")
	num, err := strconv.ParseUint(strings.TrimSpace(digits), 10, 8)
	if !found || err != nil {
		return ref, "", fmt.Errorf("expected a port number from 1 to %d in brackets, not %.30q", MaxPorts, text)
	}
	ref.num = uint8(num)
	_, rest, _ = cutBetween(rest, "[", "]") // [ext 3], the number on a chassis
	guid, rest, found := cutBetween(rest, "(", ")")
	if found {
		ref.guid, err = parseHex(guid, 64)
	}
	return ref, rest, err
}

// cutBetween takes a delimited word from the start of text, if there is one.
func cutBetween(text, open, end string) (inside, rest string, found bool) {
	if tail, opened := strings.CutPrefix(strings.TrimSpace(text), open); opened {
		if inside, rest, found = strings.Cut(tail, end); found {
			return inside, rest, true
		}
	}
	return "", text, false
}

// cutQuoted splits at the outermost quotes, since a description may hold more.
func cutQuoted(text string) (before, inside, after string, found bool) {
	first, last := strings.IndexByte(text, '"'), strings.LastIndexByte(text, '"')
	if first == last {
		return "", "", "", false
	}
	return text[:first], text[first+1 : last], text[last+1:], true
}

// parseAddress finds "lid 7 lmc 0" among other words.
func parseAddress(text string) address {
	words := strings.Fields(strings.ToLower(strings.ReplaceAll(text, "#", " ")))
	for i := 0; i+3 < len(words); i++ {
		if words[i] == "lid" && words[i+2] == "lmc" {
			lid, badLID := strconv.ParseUint(words[i+1], 10, 16)
			lmc, badLMC := strconv.ParseUint(words[i+3], 10, 8)
			if badLID == nil && badLMC == nil {
				return address{LID(lid), uint8(lmc)}
			}
		}
	}
	return address{}
}

func parseLinkRate(text string) Rate {
	var masks Rate
	for word := range strings.FieldsSeq(text) {
		if rate, ok := ParseRate(word); ok {
			return rate
		}
		key, value, _ := strings.Cut(word, "=")
		mask, _ := strconv.ParseUint(value, 0, 8) // a word that is no mask has no bits
		for bit, rate := range simMasks[key] {
			if mask>>bit&1 != 0 {
				masks = Rate{max(masks.Width, rate.Width), max(masks.Speed, rate.Speed)}
			}
		}
	}
	if masks.Speed != 0 && masks.Width == 0 {
		masks.Width = 4
	}
	return masks
}
