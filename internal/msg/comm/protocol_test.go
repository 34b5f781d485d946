package comm

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/internal/msg/errs"
)

func ignore(int, Status, error) {}

// Each rank sends every other the same seeded series of sizes around each
// threshold, and receives in an order of its own.
func TestRandomTraffic(t *testing.T) {
	const ranks, messages = 4, 60
	sizes := rand.New(rand.NewPCG(1, 2))
	counts := make([]int, messages)
	for i := range counts {
		counts[i] = max(0, 1<<sizes.IntN(17)+sizes.IntN(3)-2)
	}
	counts[0], counts[1] = 5, 6 // the last size to fit a packet's first line, and the next
	eachVariant(t, ranks, func(world *Comm) error {
		random := rand.New(rand.NewPCG(3, uint64(world.Rank())))
		var requests []Request
		for tag, count := range counts {
			for dest := range ranks {
				mode := []Mode{Standard, Standard, Synchronous}[random.IntN(3)]
				r, err := world.Isend(ints(ramp(count, int64(tag*ranks+world.Rank()))), dest, tag, mode)
				if err != nil {
					return err
				}
				requests = append(requests, r)
			}
		}
		for _, i := range random.Perm(messages * ranks) {
			tag, source := i/ranks, i%ranks
			room := counts[tag] + random.IntN(3) - 1
			got := make([]int64, max(room, 0)+1)
			status, err := world.Recv(ints(got[:len(got)-1]), source, tag)
			fits := min(len(got)-1, counts[tag])
			if truncated := fits < counts[tag]; errors.Is(err, errs.Truncate) != truncated || !truncated && err != nil {
				return fmt.Errorf("%d values into room for %d: %w", counts[tag], room, err)
			}
			if status.Bytes != int64(8*fits) || !slices.Equal(got[:fits], ramp(fits, int64(i))) || got[fits] != 0 {
				return fmt.Errorf("message %d of %d values from %d is wrong: %+v", tag, counts[tag], source, status)
			}
		}
		_, err := world.Process().Complete(context.Background(), requests, All|Block, ignore)
		return err
	})
}
