// Survivor solves the heat equation on a plate, and carries on when ranks are killed.
//
//	weft run --survive -n 4 ./examples/survivor [steps]
//
// Kill any but one of its processes with kill -9. The rest go back to the last plate that
// all of them have, share its rows out anew, and reach the very same result.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/weft/weft/mpi"
)

const (
	cells     = 256 // each way, within a fixed edge
	width     = cells + 2
	savedEach = 100 // steps
)

func main() {
	mpi.Main(func(world *mpi.Comm) (err error) {
		steps := 400_000
		if len(os.Args) > 1 {
			if steps, err = strconv.Atoi(os.Args[1]); err != nil {
				return errors.New("usage: survivor [steps]")
			}
		}
		plate := make([]float64, width*width)
		for x := range width {
			plate[x] = 100 // the top edge is hot
		}
		team := team{world}
		for done := 0; done < steps; done += savedEach {
			var later []float64
			if err := team.persist(func(c *mpi.Comm) (err error) {
				later, err = advance(c, plate, min(savedEach, steps-done))
				return err
			}); err != nil {
				return err
			}
			plate = later
		}
		return team.persist(func(c *mpi.Comm) error {
			first, last := rowsOf(c.Rank(), c.Size())
			sum, err := mpi.ExactSum(c, plate[first*width:last*width])
			if err == nil && c.Rank() == 0 {
				fmt.Printf("mean temperature %v after %d steps, finished by %d of %d ranks\n", sum/(cells*cells), steps, c.Size(), world.Size())
			}
			return err
		})
	})
}

// team is the ranks that are still alive.
type team struct{ *mpi.Comm }

// persist repeats some work until all of the team have done it together.
func (t *team) persist(work func(*mpi.Comm) error) error {
	for {
		done := 1
		if err := work(t.Comm); errors.Is(err, mpi.ErrProcFailed) || errors.Is(err, mpi.ErrRevoked) {
			// Others may be waiting for this rank, which has given up.
			done, _ = 0, t.Revoke()
		} else if err != nil {
			return err
		}
		done, err := t.Agree(done)
		if done == 1 && err == nil {
			return nil
		}
		if t.Comm, err = t.Shrink(); err != nil {
			return err
		}
	}
}

// rowsOf returns a rank's share of the plate.
func rowsOf(rank, size int) (first, last int) { return 1 + rank*cells/size, 1 + (rank+1)*cells/size }

// advance returns the whole plate some steps later.
func advance(c *mpi.Comm, plate []float64, steps int) ([]float64, error) {
	now, next := slices.Clone(plate), slices.Clone(plate)
	first, last := rowsOf(c.Rank(), c.Size())
	above, below := c.Rank()-1, c.Rank()+1
	if above < 0 {
		above = mpi.ProcNull
	}
	if below == c.Size() {
		below = mpi.ProcNull
	}
	row := func(y int) []float64 { return now[y*width:][:width] }
	for range steps {
		if _, err := mpi.Sendrecv(c, row(first), above, 0, row(last), below, 0); err != nil {
			return nil, err
		}
		if _, err := mpi.Sendrecv(c, row(last-1), below, 0, row(first-1), above, 0); err != nil {
			return nil, err
		}
		for y := first; y < last; y++ {
			for i := y*width + 1; i <= y*width+cells; i++ {
				next[i] = (now[i-width] + now[i+width] + now[i-1] + now[i+1]) / 4
			}
		}
		now, next = next, now
	}
	parts := make([][]float64, c.Size())
	for rank := range parts {
		from, to := rowsOf(rank, c.Size())
		parts[rank] = next[from*width : to*width]
	}
	return next, mpi.Allgatherv(c, now[first*width:last*width], parts)
}
