// Life plays Conway's game on a torus, which a periodic grid of ranks shares. Each
// step fills the border of every rank's tile with two neighbourhood collectives.
//
//	weft run -n 6 ./examples/life
package main

import (
	"fmt"

	"github.com/weft/weft/mpi"
)

const (
	side  = 120 // of the whole board
	steps = 200
)

func main() {
	mpi.Main(func(world *mpi.Comm) error {
		alive, err := play(world, steps)
		if err == nil && world.Rank() == 0 {
			fmt.Printf("%d cells are alive after %d steps\n", alive, steps)
		}
		return err
	})
}

// tile is a rank's part of the board, with a border of its neighbours' cells.
type tile [][]uint8

func newTile(rows, columns int) tile {
	t := make(tile, rows+2)
	for i := range t {
		t[i] = make([]uint8, columns+2)
	}
	return t
}

// play starts with five cells that grow for a thousand steps, and counts the living.
func play(world *mpi.Comm, steps int) (int, error) {
	grid, err := world.CreateCart(mpi.Dim{Periodic: true}, mpi.Dim{Periodic: true})
	if err != nil {
		return 0, err
	}
	dims, _ := grid.Dims() // these two cannot fail on a grid
	at, _ := grid.Coords(grid.Rank())
	start := func(dim, coord int) int { return side * coord / dims[dim].Len }
	top, left := start(0, at[0]), start(1, at[1])
	rows, columns := start(0, at[0]+1)-top, start(1, at[1]+1)-left

	now, next := newTile(rows, columns), newTile(rows, columns)
	for _, cell := range [][2]int{{0, 1}, {0, 2}, {1, 0}, {1, 1}, {2, 1}} {
		if i, j := cell[0]-top, cell[1]-left; i >= 0 && i < rows && j >= 0 && j < columns {
			now[i+1][j+1] = 1
		}
	}
	for range steps {
		if err := now.fillBorder(grid); err != nil {
			return 0, err
		}
		now.step(next)
		now, next = next, now
	}
	alive := 0
	for _, row := range now[1 : rows+1] {
		for _, cell := range row[1 : columns+1] {
			alive += int(cell)
		}
	}
	return mpi.AllreduceValue(grid, alive, mpi.Sum[int]())
}

// fillBorder swaps columns and then whole rows, which so carry the corners. The
// neighbours are in the order above, below, left, right.
func (t tile) fillBorder(grid *mpi.Comm) error {
	rows, columns := len(t)-2, len(t[0])-2
	var out, in [2][]uint8
	for _, row := range t {
		out[0], out[1] = append(out[0], row[1]), append(out[1], row[columns])
	}
	in[0], in[1] = make([]uint8, len(t)), make([]uint8, len(t))
	if err := mpi.NeighborAlltoallv(grid, [][]uint8{nil, nil, out[0], out[1]}, [][]uint8{nil, nil, in[0], in[1]}); err != nil {
		return err
	}
	for i, row := range t {
		row[0], row[columns+1] = in[0][i], in[1][i]
	}
	return mpi.NeighborAlltoallv(grid, [][]uint8{t[1], t[rows], nil, nil}, [][]uint8{t[0], t[rows+1], nil, nil})
}

func (t tile) step(next tile) {
	for i := 1; i < len(t)-1; i++ {
		for j := 1; j < len(t[i])-1; j++ {
			var block uint8
			for _, row := range t[i-1 : i+2] {
				block += row[j-1] + row[j] + row[j+1]
			}
			if next[i][j] = 0; block == 3 || block == 4 && t[i][j] == 1 {
				next[i][j] = 1
			}
		}
	}
}
