package trail

import (
	"fmt"
	"math/rand/v2"
	"reflect"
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

// hotOperation stands for one that tries the short way.
func hotOperation(t *Trail) (call Call, short bool) {
	if short = Noted(t) != 0; !short {
		defer t.Enter().Leave()
	}
	return t.Current(), short
}

func TestShortWayServesOneGoroutineWithoutAProfile(t *testing.T) {
	trail := New()
	check := func(wantShort bool) {
		call, short := hotOperation(trail)
		if want := fmt.Sprint("trail.hotOperation at trail_test.go:", line()-1); trail.Describe(call) != want || short != wantShort {
			t.Errorf("got %q and %t, want %q and %t", trail.Describe(call), short, want, wantShort)
		}
	}
	for i := range 3 * laneLength {
		check(i > 0)
	}
	trail.meter = &Meter{room: fewestEvents, sites: 1}
	check(false)
	trail.meter = nil
	var other sync.WaitGroup
	other.Go(func() { check(false) })
	other.Wait()
	check(false)
	if Noted(nil) != 0 || trail.lanes[0].next != 3*laneLength+3 {
		t.Errorf("the trail has counted %d calls", trail.lanes[0].next)
	}
}

func inlined(t *Trail) { operation(t) }

func TestGoRankNamesItsSites(t *testing.T) {
	trail := New()
	trail.meter = &Meter{room: fewestEvents, sites: 1}
	inlined(trail)
	at, call := line()-1, trail.Current()
	names := trail.meter.readNames()
	callee, site := names[trail.Callee(call)], names[trail.Site(call)-1]
	if len(callee) == 0 || NameInGo(callee[len(callee)-1].Function) != "trail.operation" ||
		len(site) != 2 || NameInGo(site[0].Function) != "trail.inlined" || site[1].Line != at {
		t.Errorf("got %+v from %+v", callee, site)
	}
	for range len(trail.meter.names) / 100 {
		trail.name(call)
	}
	if full := trail.meter.readNames(); !reflect.DeepEqual(full, names) {
		t.Errorf("a full table has %+v", full)
	}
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
