package match

import "github.com/weft/weft/internal/sys"

// link is the first field of every entry, so its address is the entry's.
type link struct{ newer, older sys.Ptr[link] }

// list holds entries from oldest to newest.
type list struct{ oldest, newest sys.Ptr[link] }

func (l *list) push(entry *link) {
	at := sys.PtrTo(entry)
	*entry = link{older: l.newest}
	if l.newest == 0 {
		l.oldest = at
	} else {
		l.newest.Get().newer = at
	}
	l.newest = at
}

// pop is remove for the oldest entry.
func (l *list) pop(entry *link) {
	if l.oldest = entry.newer; entry.newer == 0 {
		l.newest = 0
	} else {
		entry.newer.Get().older = 0
	}
}

func (l *list) remove(entry *link) {
	if entry.older == 0 {
		l.oldest = entry.newer
	} else {
		entry.older.Get().newer = entry.newer
	}
	if entry.newer == 0 {
		l.newest = entry.older
	} else {
		entry.newer.Get().older = entry.older
	}
}
