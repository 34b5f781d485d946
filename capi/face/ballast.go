package face

import (
	"runtime"
	"sync/atomic"
)

// The core's heap is so small that a program which keeps making objects would have it collected
// every few milliseconds, and the collector must wait for a core that ranks spin on. So after the first
// collection the heap gets a ballast. That is never touched, and lets as much garbage gather.
type weight [12 << 20]byte

var ballast atomic.Pointer[weight]

func init() {
	runtime.AddCleanup(new(*byte), func(struct{}) { ballast.Store(new(weight)) }, struct{}{})
}
