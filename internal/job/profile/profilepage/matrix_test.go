package profilepage

import (
	"testing"

	"github.com/weft/weft/internal/traffic"
)

func TestADenseMatrixIsSummedInBlocksAndLosesNothing(t *testing.T) {
	const ranks = 701
	var flows []traffic.Flow
	for pair := range int32(ranks * ranks) {
		flows = append(flows, traffic.Flow{From: pair / ranks, To: pair % ranks, Bytes: 8, Messages: 1})
	}
	m := gather(flows, ranks, func(rank int32) int { return int(rank) })
	if m.Block != 2 || len(m.From) != 351*351 {
		t.Fatalf("%d entries in blocks of %d", len(m.From), m.Block)
	}
	for i := range m.From {
		if pairs := uint64(min(2, ranks-m.From[i]) * min(2, ranks-m.To[i])); m.Messages[i] != pairs || m.Bytes[i] != 8*pairs {
			t.Fatalf("from %d to %d: %d bytes in %d messages, for %d pairs", m.From[i], m.To[i], m.Bytes[i], m.Messages[i], pairs)
		}
	}
}
