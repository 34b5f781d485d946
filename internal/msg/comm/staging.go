package comm

// Staging is for a nonblocking or persistent collective whose buffers are copies. Before
// runs at each start, and After at each end, both with the engine's lock held.
type Staging struct{ Before, After func() }
