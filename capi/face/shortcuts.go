package face

import "github.com/weft/weft/internal/msg/rma"

// generals are the front's functions that take the calls which a short cut does not.
var generals [shortcutEntries]uintptr

// switchShortcuts turns the short cuts on or off, as the trampoline is.
func switchShortcuts() {
	if front.trampoline.Load() == noTrampoline {
		front.shortcuts = generals
	} else {
		front.shortcuts = shortcuts()
	}
}

// listed has the windows that short cuts serve, by the low byte of their handles, which is
// quicker to search than the table. Of two with the same byte it has the older.
var listed struct {
	handles [listLength]handle // in a vacant place, one that belongs elsewhere
	windows [listLength]*rma.Window
}

const listLength = 1 << 8

func init() { listed.handles[0] = 1 }

func (w *window) list() {
	windows.mu.Lock()
	defer windows.mu.Unlock()
	if at := w.handle % listLength; listed.windows[at] == nil {
		listed.windows[at], listed.handles[at] = w.Window, w.handle
	}
}

func (w *window) unlist() {
	windows.mu.Lock()
	defer windows.mu.Unlock()
	if at := w.handle % listLength; listed.windows[at] == w.Window {
		listed.handles[at], listed.windows[at] = at+1, nil
	}
}
