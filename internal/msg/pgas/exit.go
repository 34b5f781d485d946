package pgas

import (
	"runtime"
	"time"

	"github.com/weft/weft/internal/msg/comm"
)

// ExitPatience bounds each step of a global exit that depends on the program.
const ExitPatience = 5 * time.Second

const exitSignal = 1

// Adjourn has every PE call its flush, whatever it is doing, before the job is ended.
func (p *PE) Adjourn() {
	p.hearOfExit(p.me, exitSignal)
	select {
	case <-p.adjourned:
	case <-time.After(ExitPatience):
	}
}

func (p *PE) hearOfExit(int, uint8) { p.adjourning.Do(func() { go p.adjourn() }) }

// adjourn passes the word along a binary tree, flushes, and waits for all to have done so.
// If anything fails the job is ending anyway.
func (p *PE) adjourn() {
	runtime.LockOSThread() // the engine knows the callers of a C program by their threads
	defer close(p.adjourned)
	p.engine.Lock()
	for _, pe := range []int{(p.me - 1) / 2, 2*p.me + 1, 2*p.me + 2} {
		if pe != p.me && pe < p.count {
			_ = p.port.Signal(pe, exitSignal)
		}
	}
	p.engine.Unlock()
	p.flush()
	// The program may be in a collective of any team that it has.
	if all, _ := p.World.taggedSubset(p.World.progression(0, 1, p.count), comm.MaxTag); all != nil {
		_ = all.Sync()
	}
}
