package engine

import "github.com/weft/weft/internal/sys"

// home keeps a waiting rank on the CPU that the launcher chose, without confining
// it or its threads. The kernel's balancer takes ranks that yield to each other
// for busy, and leaves six on one core and two on the next.
//
// Several threads may use it at once, and at worst check too often.
type home struct {
	cpu    int // or -1
	yields uint32
	every  uint32 // yields between checks
	usual  uint32 // the same, while the rank stays at home
}

const (
	crowdedHomeCheck = 32
	rarestHomeCheck  = 1 << 10
)

// A rank that is not crowded has spun for a while before it yields, beside which
// a check costs nothing.
func newHome(config Config) home {
	if config.Crowded {
		return home{cpu: config.Home, usual: crowdedHomeCheck}
	}
	return home{cpu: config.Home}
}

// yield offers the core to another thread. Now and then it instead reports that
// the caller has strayed, and should call goBack. Hot.
func (e *Engine) yield() bool {
	h := &e.home
	yields := sys.LoadAcquire(&h.yields) + 1
	if h.cpu >= 0 && yields > sys.LoadAcquire(&h.every) {
		if sys.CPU() != h.cpu {
			return false
		}
		yields = 0
		sys.StoreRelease(&h.every, h.usual)
	}
	sys.StoreRelease(&h.yields, yields)
	sys.Yield()
	return true
}

// goBack moves the caller home. If the kernel keeps moving it away, the core is
// busy with something else, so it tries ever less often.
func (h *home) goBack() {
	sys.StoreRelease(&h.yields, 0)
	sys.StoreRelease(&h.every, min(2*sys.LoadAcquire(&h.every)+1, rarestHomeCheck))
	sys.MoveTo(h.cpu)
}
