package main

import (
	"context"
	"time"
	"unsafe"
	_ "unsafe" // for linkname

	"github.com/weft/weft/mpi"
)

// The cases between ranks 0 and 1. Each function runs iteration i of its case.

const (
	rateWindow      = 64
	bandwidthWindow = 16
	depth           = 4096
	edge            = 64
	compute         = 300 * time.Microsecond
)

var background = context.Background()

func send[T any](j *job, buf []T) { _ = mpi.Send(j.world, buf, j.peer, 0) }
func recv[T any](j *job, buf []T) { _, _ = mpi.Recv(j.world, buf, j.peer, 0) }

func bounce(j *job, i, touched int) {
	for turn := range 2 {
		if j.rank == turn {
			fill(j.send[:touched], float64(i))
			send(j, j.send[:j.n])
		} else {
			recv(j, j.recv[:j.n])
			check(allEqual(j.recv[:touched], float64(i)))
		}
	}
}

func pingpong(j *job, i int)          { bounce(j, i, j.n) }
func pingpongUntouched(j *job, i int) { bounce(j, i, 1) }

// Package time hides its clock's origin, and estimating that skews the ranks by more
// than a message takes.
//
//go:linkname nanotime runtime.nanotime
func nanotime() int64

// hostTime reads the host's monotonic clock, which all ranks share. It is a real
// call so that a loop around it can be preempted like any computation; otherwise
// the scheduler's every turn would be put off until the message.
//
//go:noinline
func hostTime() time.Duration { return time.Duration(nanotime()) }

// afterCompute times the first call after both ranks have computed until the same tick.
func afterCompute(j *job, i int) {
	start := hostTime()
	now, until := start, (start/compute+1)*compute
	j.send[0] = float64(i)
	for now < until {
		now = hostTime()
	}
	j.computed += (now - start).Seconds()
	_, _ = mpi.Sendrecv(j.world, j.send[:1], j.peer, 0, j.recv[:1], j.peer, 0)
	check(j.recv[0] == j.send[0])
}

func window(j *job, i, width int) {
	n := j.n
	for k := range width {
		if j.rank == 0 {
			message := j.send[k*n:][:n]
			message[0], message[n-1] = float64(i+k), float64(i+k)
			j.requests[k], _ = mpi.Isend(j.world, message, 1, 1)
		} else {
			j.requests[k], _ = mpi.Irecv(j.world, j.recv[k*n:][:n], 0, 1)
		}
	}
	_ = mpi.WaitAll(background, j.requests[:width])
	if j.rank == 0 {
		recv[byte](j, nil)
		return
	}
	for k := range width {
		check(j.recv[k*n] == float64(i+k) && j.recv[k*n+n-1] == float64(i+k))
	}
	send[byte](j, nil)
}

func messageRate(j *job, i int) { window(j, i, rateWindow) }
func bandwidth(j *job, i int)   { window(j, i, bandwidthWindow) }

func match(j *job, i int)    { matchFrom(j, i, 0) }
func matchAny(j *job, i int) { matchFrom(j, i, mpi.AnySource) }

func matchFrom(j *job, i, source int) {
	if j.rank == 0 {
		recv[byte](j, nil)
		for tag := depth; tag > 0; tag-- {
			j.send[0] = float64(i + tag)
			_ = mpi.Send(j.world, j.send[:1], 1, tag)
		}
		return
	}
	for k := range depth {
		j.requests[k], _ = mpi.Irecv(j.world, j.recv[k:k+1], source, k+1)
	}
	send[byte](j, nil)
	_ = mpi.WaitAll(background, j.requests[:])
	for k, got := range j.recv[:depth] {
		check(got == float64(i+k+1))
	}
}

// Blank fields do not travel, so slices of these are the C file's strided types.
type (
	everyFourth struct {
		Value float64
		_     [3]float64
	}
	faceCell struct {
		Value float64
		_     [edge + 1]float64
	}
)

// as returns the start of a buffer as n values of another type.
func as[T any](buffer []float64, n int) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(&buffer[0])), bufferBytes/unsafe.Sizeof(*new(T)))[:n]
}

func strided[T everyFourth | faceCell](j *job, i int) {
	out, in := as[T](j.send, j.n), as[T](j.recv, j.n)
	for turn := range 2 {
		if j.rank == turn {
			fillFirsts(out, float64(i))
			send(j, out)
		} else {
			recv(j, in)
			check(firstsEqual(in, float64(i)))
		}
	}
}

//go:noinline
func fillFirsts[T any](cells []T, value float64) {
	for k := range cells {
		*(*float64)(unsafe.Pointer(&cells[k])) = value
	}
}

//go:noinline
func firstsEqual[T any](cells []T, value float64) bool {
	for k := range cells {
		if *(*float64)(unsafe.Pointer(&cells[k])) != value {
			return false
		}
	}
	return true
}

func vector(j *job, i int) { strided[everyFourth](j, i) }
func halo(j *job, i int)   { strided[faceCell](j, i) }

type particle struct {
	id       int32
	position [3]float64
	kind     int8
}

const particleBytes = 29 // of 40

func particleSetup(j *job) {
	n := j.bytes / particleBytes
	j.particles, j.gathered = as[particle](j.send, n), nil
	for rank := range j.size {
		j.gathered = append(j.gathered, as[particle](j.recv, (rank+1)*n)[rank*n:])
	}
}

func makeParticles(particles []particle, v int) {
	position, kind := float64(v), int8(v&63)
	for k := range particles {
		p := &particles[k]
		p.id, p.position[0], p.position[1], p.position[2], p.kind = int32(k), position, position, position, kind
	}
}

func checkParticles(particles []particle, v int) {
	position, kind := float64(v), int8(v&63)
	for k := range particles {
		if p := &particles[k]; p.id != int32(k) || p.position[2] != position || p.kind != kind {
			check(false)
		}
	}
}

func structs(j *job, i int) {
	for turn := range 2 {
		if j.rank == turn {
			makeParticles(j.particles, i)
			send(j, j.particles)
		} else {
			recv(j, j.gathered[0])
			checkParticles(j.gathered[0], i)
		}
	}
}
