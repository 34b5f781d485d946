package face

import (
	"github.com/weft/weft/internal/msg/attr"
	"github.com/weft/weft/internal/sys"
)

// The twins of the calls on attributes. All is hot.

func tryCommGetAttr(w *wordsCommGetAttr) token {
	m := comms.get(w.comm)
	if m == nil || w.attribute_val == nil || w.flag == nil {
		return declined
	}
	if value := predefinedAttribute(w.keyval); value != nil {
		w.attribute_val.set(uintptr(sys.PtrTo(value)))
		w.flag.set(true)
		return finished
	}
	return tryGetAttr(onComms, &m.Attrs, w)
}

func tryAttrGet(w *wordsAttrGet) token { return tryCommGetAttr((*wordsCommGetAttr)(w)) }

func tryTypeGetAttr(w *wordsTypeGetAttr) token {
	t := types.get(w.datatype)
	if t == nil || w.attribute_val == nil || w.flag == nil {
		return declined
	}
	return tryGetAttr(onTypes, &t.attrs, &wordsCommGetAttr{0, w.keyval, w.attribute_val, w.flag})
}

func tryGetAttr(kind objectKind, set *attr.Set, w *wordsCommGetAttr) token {
	k := keyvals.get(handle(w.keyval))
	if k == nil || k.kind != kind {
		return declined
	}
	cell, found := set.Cell(&k.Key)
	if cell != nil {
		w.attribute_val.set(cell.Load())
	} else if found {
		return declined
	}
	w.flag.set(found)
	return finished
}

// tryCommSetAttr replaces a value that needs no deleting.
func tryCommSetAttr(w *wordsCommSetAttr) token {
	m, k := comms.get(w.comm), keyvals.get(handle(w.keyval))
	if m == nil || k == nil || k.deleteFunction != MPI_COMM_NULL_DELETE_FN {
		return declined
	}
	cell, _ := m.Attrs.Cell(&k.Key)
	if cell == nil {
		return declined
	}
	cell.Store(w.attribute_val)
	return finished
}
