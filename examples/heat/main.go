// Heat solves the heat equation on a square plate whose top edge is held hot.
//
//	weft run -n 4 ./examples/heat [cells [steps]]
//
// The ranks form a grid, and each owns a tile of the plate with a halo: a border of
// copies of its neighbours' cells. The result does not depend on the number of ranks.
// ../heat-c is the same program in C.
package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"strconv"

	"github.com/weft/weft/mpi"
)

const hot = 100.0

func main() {
	mpi.Main(func(world *mpi.Comm) error {
		settings := []int{256, 2000}
		for i, argument := range os.Args[1:] {
			value, err := strconv.Atoi(argument)
			if err != nil || value < 1 || i >= len(settings) {
				return fmt.Errorf("bad argument %q; usage: heat [cells [steps]]", argument)
			}
			settings[i] = value
		}
		cells, steps := settings[0], settings[1]
		mean, change, err := solve(world, cells, steps)
		if err == nil && world.Rank() == 0 {
			fmt.Printf("%d x %d cells, %d steps: mean temperature %.6f, last change %.3e\n", cells, cells, steps, mean, change)
		}
		return err
	})
}

// solve returns the plate's mean temperature, and the largest change in the last step.
func solve(world *mpi.Comm, cells, steps int) (mean, change float64, err error) {
	t, err := newTile(world, cells)
	if err != nil {
		return 0, 0, err
	}
	for range steps {
		if err := t.step(); err != nil {
			return 0, 0, err
		}
	}
	for y := 1; y <= t.height; y++ {
		for x := 1; x <= t.width; x++ {
			mean += t.now[y][x] / float64(cells*cells)
			change = max(change, math.Abs(t.now[y][x]-t.next[y][x]))
		}
	}
	if mean, err = mpi.AllreduceValue(world, mean, mpi.Sum[float64]()); err != nil {
		return 0, 0, err
	}
	change, err = mpi.AllreduceValue(world, change, mpi.Max[float64]())
	return mean, change, err
}

// step moves the tile on in time. The cells that need no halo are computed while
// the halo travels.
func (t *tile) step() error {
	for i := range t.sides {
		t.sides[i].readEdge(t.now)
	}
	if err := mpi.StartAll(t.exchange); err != nil {
		return err
	}
	t.diffuse(2, t.height-1, 2, t.width-1)
	if err := mpi.WaitAll(context.Background(), t.exchange); err != nil {
		return err
	}
	for i := range t.sides {
		t.sides[i].writeHalo(t.now)
	}
	t.diffuse(1, 1, 1, t.width)
	t.diffuse(t.height, t.height, 1, t.width)
	t.diffuse(1, t.height, 1, 1)
	t.diffuse(1, t.height, t.width, t.width)
	t.now, t.next = t.next, t.now
	return nil
}

// diffuse sets each cell of a rectangle to the mean of its four neighbours.
func (t *tile) diffuse(top, bottom, left, right int) {
	for y := top; y <= bottom; y++ {
		above, row, below, result := t.now[y-1], t.now[y], t.now[y+1], t.next[y]
		for x := left; x <= right; x++ {
			result[x] = (above[x] + below[x] + row[x-1] + row[x+1]) / 4
		}
	}
}
