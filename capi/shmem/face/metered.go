package face

import (
	"github.com/weft/weft/capi/trampoline"
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/pgas"
)

// meteredTwin returns the twin that serves under a profile, which must count its traffic.
// With 0 the full path does.
func (e *Entry) meteredTwin() uintptr {
	switch e.Name {
	case "put", "put_nbi":
		return trampoline.Code(meteredPut)
	case "get", "get_nbi":
		return trampoline.Code(meteredGet)
	case "fetch":
		return trampoline.Code(meteredFetch)
	case "update":
		return trampoline.Code(meteredUpdate)
	case "iput", "iget", "put_signal", "fetch_nbi":
		return 0
	}
	return e.Twin
}

// counted counts an access if its twin has done it. Hot, like all below.
func (t *target) counted(answer comm.Token, bytes uintptr, out, back bool) comm.Token {
	if answer == comm.Done && bytes > 0 {
		pe.Meter(t.inWorld(), bytes, out, back)
	}
	return answer
}

func meteredPut(w *transferWords) comm.Token {
	return w.counted(tryPut(w), pgas.Bytes(w.count, w.width), true, false)
}

func meteredGet(w *transferWords) comm.Token {
	return w.counted(tryGet(w), pgas.Bytes(w.count, w.width), false, true)
}

func meteredFetch(w *atomicWords) comm.Token {
	to := target{w.context, w.PE}
	return to.counted(tryAtomic(w), w.Width, w.Verb != pgas.Load, true)
}

func meteredUpdate(w *atomicWords) comm.Token {
	to := target{w.context, w.PE}
	return to.counted(tryAtomic(w), w.Width, true, false)
}
