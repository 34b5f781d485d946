package trail

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
)

// operation stands for a function of package mpi.
func operation(t *Trail) Call {
	defer t.Enter().Leave()
	runtime.Gosched()
	return t.Current()
}

func line() int {
	_, _, n, _ := runtime.Caller(1)
	return n
}

func TestEachGoroutineKnowsItsOwnCall(t *testing.T) {
	trail := New()
	check := func(call Call, line int) {
		// Two goroutines may share a slot, and then the call is unknown, but never another's.
		if want := fmt.Sprint("trail.operation at trail_test.go:", line); trail.Describe(call) != want && (call != 0 || trail.several == 0) {
			t.Errorf("got %q, want %q", trail.Describe(call), want)
		}
	}
	check(operation(trail), line())
	var running sync.WaitGroup
	for range 100 {
		running.Go(func() { check(operation(trail), line()) })
		running.Go(func() { check(operation(trail), line()) })
		running.Wait()
	}
	if calls := trail.Lanes()[0].Calls(); len(calls) != laneLength {
		t.Errorf("the trail has %d calls", len(calls))
	}
}

func TestMeterIsBoundedAndLosesNoTime(t *testing.T) {
	m, random := &Meter{room: 1000, sites: 1}, rand.New(rand.NewPCG(1, 2))
	var lengths []uint64
	var sum uint64
	for range 200000 {
		length := random.Uint64N(1 << random.UintN(30))
		m.Account(Call(1+random.IntN(10000)), 7, 7+length)
		lengths, sum = append(lengths, length), sum+length
	}
	long := 0
	for _, length := range lengths {
		if length >= m.Shortest {
			long++
		}
	}
	if long != int(m.events) || m.events > m.room || m.events < m.room/2 {
		t.Errorf("the timeline has %d calls, and %d were long enough for it", m.events, long)
	}
	for _, tally := range m.tallies {
		sum -= tally.Ticks
	}
	if sum != 0 || m.tallies[0].Count == 0 {
		t.Errorf("%d ticks are missing, and %d calls found the table full", sum, m.tallies[0].Count)
	}
}

func FuzzMappings(f *testing.F) {
	const text = "1000-2000 r-xp 00003000 fe:00 42     /a b/c (deleted)\n3000-4000 rw-p 00000000 00:00 0 \n5000-60"
	if got := ParseMappings(text); len(got) != 2 || got[0] != (Mapping{0x1000, 0x2000, 0x3000, 42, "r-xp", "/a b/c"}) {
		f.Errorf("got %+v", got)
	}
	f.Add(text)
	f.Fuzz(func(_ *testing.T, text string) { ParseMappings(text).Find(0x1000).IsCode() })
}
