package sys

import "sync/atomic"

// StoresInOrder says that other cores see a core's stores in the order made, and
// that only a store can be overtaken, by a later load.
const StoresInOrder = true

// Fence completes every earlier load and store before any later one. Hot.
func Fence() {
	var word uint32
	atomic.AddUint32(&word, 0) // several times as fast as MFENCE
}
