package engine

import "testing"

// Waits on shared memory end without a message, and must not use up each other's patience.
func TestShortWaitsNeverSleep(t *testing.T) {
	e := newEngines(t, 1, usual)[0]
	e.Lock()
	defer e.Unlock()
	const polls = 16
	for wait := range 3 * e.patience() / polls {
		w := Waiter{ticket: ^uint32(0)}
		for range polls {
			if err := e.Idle(&w); err != nil {
				t.Fatal(err)
			}
		}
		if w.nap != 0 {
			t.Fatalf("wait %d got ready to sleep", wait)
		}
	}
}
