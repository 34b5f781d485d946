package face

import (
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
)

// checks is nil unless the rank has started under the tunable check.
func checks() *comm.Checks {
	if process == nil {
		return nil
	}
	return process.Checks()
}

// madeHandle is a handle of some kind that the program must free.
type madeHandle struct {
	kind   *handleKind
	handle handle
}

// noteMade notes a new handle. The core itself lists communicators, windows, files and requests.
func (k *handleKind) noteMade(h handle, object any) {
	if checks() == nil {
		return
	}
	switch t, _ := object.(*typeObject); k.class {
	case errs.Type:
		if t.Predefined() {
			return
		}
	case errs.Group, errs.Op, errs.Info, errs.Errhandler:
	default:
		return
	}
	checks().Made(madeHandle{k, h}, k.noun, 0)
}

func (k *handleKind) noteFreed(h handle) {
	if checks() != nil {
		checks().Freed(madeHandle{k, h})
	}
}
