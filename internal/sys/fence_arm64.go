package sys

// StoresInOrder says that other cores see a core's stores in the order made, and
// that only a store can be overtaken, by a later load.
const StoresInOrder = false

// Fence completes every earlier load and store before any later one. Hot.
func Fence()
