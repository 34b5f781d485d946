package main

import (
	"fmt"

	"github.com/weft/weft/mpi"
)

// tile is a rank's part of the plate. Its cells count from 1, inside the halo.
type tile struct {
	height, width int
	now, next     [][]float64
	sides         [4]side
	exchange      []mpi.Request // persistent: a send and a receive for each side
}

// side is one border of a tile.
type side struct {
	y, x       int // the first cell of the edge
	outY, outX int // the way from an edge cell to its halo cell
	edge, halo []float64
}

func (s *side) cell(i int) (y, x int) {
	if s.outX == 0 {
		return s.y, s.x + i
	}
	return s.y + i, s.x
}

func (s *side) readEdge(cells [][]float64) {
	for i := range s.edge {
		y, x := s.cell(i)
		s.edge[i] = cells[y][x]
	}
}

func (s *side) writeHalo(cells [][]float64) {
	for i, temperature := range s.halo {
		y, x := s.cell(i)
		cells[y+s.outY][x+s.outX] = temperature
	}
}

func newTile(world *mpi.Comm, cells int) (*tile, error) {
	columns := 1 // as square a grid as the number of ranks allows
	for c := 1; c*c <= world.Size(); c++ {
		if world.Size()%c == 0 {
			columns = c
		}
	}
	rows := world.Size() / columns
	if rows > cells {
		return nil, fmt.Errorf("%d cells do not divide among %d rows of ranks", cells, rows)
	}
	row, column := world.Rank()/columns, world.Rank()%columns
	rankAt := func(row, column int) int {
		if row < 0 || row == rows || column < 0 || column == columns {
			return mpi.ProcNull // nothing arrives, so the halo keeps the boundary's temperature
		}
		return row*columns + column
	}

	t := &tile{height: (cells + row) / rows, width: (cells + column) / columns}
	for range t.height + 2 {
		t.now, t.next = append(t.now, make([]float64, t.width+2)), append(t.next, make([]float64, t.width+2))
	}
	t.sides = [4]side{{y: 1, x: 1, outY: -1}, {y: t.height, x: 1, outY: 1}, {y: 1, x: 1, outX: -1}, {y: 1, x: t.width, outX: 1}}
	for i := range t.sides {
		s, length := &t.sides[i], t.width
		if s.outX != 0 {
			length = t.height
		}
		s.edge, s.halo = make([]float64, length), make([]float64, length)
		neighbour := rankAt(row+s.outY, column+s.outX)
		receive, err := mpi.RecvInit(world, s.halo, neighbour, 0)
		if err != nil {
			return nil, err
		}
		send, err := mpi.SendInit(world, s.edge, neighbour, 0)
		if err != nil {
			return nil, err
		}
		t.exchange = append(t.exchange, receive, send)
	}
	for x := 0; row == 0 && x < t.width; x++ {
		t.sides[0].halo[x] = hot
	}
	return t, nil
}
