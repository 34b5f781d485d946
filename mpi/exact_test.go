package mpi_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/weft/weft/mpi"
	"github.com/weft/weft/mpi/mpitest"
)

func TestExactSumIsTheSameForAnyNumberOfRanks(t *testing.T) {
	random, values, whole := rand.New(rand.NewPCG(1, 2)), make([]float64, 3000), new(big.Rat)
	for i := range values {
		values[i] = math.Ldexp(random.NormFloat64(), random.IntN(80))
		whole.Add(whole, new(big.Rat).SetFloat64(values[i]))
	}
	want, _ := whole.Float64()
	for _, size := range jobSizes {
		mpitest.Run(t, size, func(t *testing.T, world *mpi.Comm) {
			share := func(rank int) int { return len(values) * rank * rank / (size * size) }
			if got, err := mpi.ExactSum(world, values[share(world.Rank()):share(world.Rank()+1)]); got != want || err != nil {
				t.Errorf("%d ranks: got %v and %v, want %v", size, got, err, want)
			}
			if got, err := mpi.ExactSum(world, []float32{1e30, 0.5, -1e30}); got != float32(size)/2 || err != nil {
				t.Errorf("%d ranks: got %v and %v", size, got, err)
			}
		})
	}
}
