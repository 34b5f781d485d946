package match

import (
	"slices"
	"testing"
	"unsafe"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/sys"
)

func alloc[T any](heap *sys.Heap) *T {
	var value T
	return sys.At[T](heap.Alloc(int64(unsafe.Sizeof(value))))
}

func drawKey(t *rapid.T, wild bool) Key {
	key := Key{
		Context: rapid.Uint64Range(0, 1).Draw(t, "context"),
		Source:  rapid.Int32Range(0, 3).Draw(t, "source"),
		Tag:     rapid.Int32Range(0, 40).Draw(t, "tag"),
	}
	if wild {
		return key.widen(shape(max(0, rapid.IntRange(-4, 3).Draw(t, "shape"))))
	}
	return key
}

// The model is the standard's own description: scan from the oldest.
func TestAgreesWithLinearSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			heap     sys.Heap
			receives Receives
			messages Messages
			posted   []*Receive
			queued   []*Message
		)
		defer heap.Close()
		for range rapid.IntRange(1, 600).Draw(t, "steps") {
			switch action := rapid.IntRange(0, 10).Draw(t, "action"); {
			case action < 5:
				key := drawKey(t, false)
				i := slices.IndexFunc(posted, func(r *Receive) bool { return r.Key().Accepts(key) })
				got := receives.Take(key, &heap)
				if i < 0 != (got == nil) || i >= 0 && got != posted[i] {
					t.Fatalf("envelope %v found %v, want receive %d", key, got, i)
				}
				if got != nil {
					posted = slices.Delete(posted, i, i+1)
					continue
				}
				m := alloc[Message](&heap)
				*m.Key() = key
				messages.Add(m, &heap)
				queued = append(queued, m)
			case action < 10:
				key := drawKey(t, true)
				i := slices.IndexFunc(queued, func(m *Message) bool { return key.Accepts(*m.Key()) })
				got := messages.Find(&key, &heap)
				if i < 0 != (got == nil) || i >= 0 && got != queued[i] {
					t.Fatalf("pattern %v found %v, want message %d", key, got, i)
				}
				if got != nil {
					messages.Remove(got)
					queued = slices.Delete(queued, i, i+1)
					continue
				}
				r := alloc[Receive](&heap)
				*r.Key() = key
				receives.Post(r, &heap)
				posted = append(posted, r)
			case len(posted) > 0:
				i := rapid.IntRange(0, len(posted)-1).Draw(t, "cancelled")
				receives.Remove(posted[i])
				posted = slices.Delete(posted, i, i+1)
			}
		}
	})
}

func TestChainsStayShort(t *testing.T) {
	for name, key := range map[string]func(int32) Key{
		"tags":         func(i int32) Key { return Key{Tag: i} },
		"sparse tags":  func(i int32) Key { return Key{Tag: i << 12} },
		"sources":      func(i int32) Key { return Key{Source: i} },
		"contexts":     func(i int32) Key { return Key{Context: uint64(i) << 24} },
		"a grid":       func(i int32) Key { return Key{Source: i % 300, Tag: i / 300} },
		"leaders":      func(i int32) Key { return Key{Context: uint64(i%300)<<42 | uint64(i/300)<<2} },
		"a single key": func(int32) Key { return Key{} },
	} {
		var heap sys.Heap
		var x index
		for i := range int32(100_000) {
			n := alloc[node](&heap)
			if n.key = key(i); x.full() {
				x.grow(&heap)
			}
			x.insertAt(x.find(n.key), n)
		}
		for i := range x.count {
			length := 0
			for at := *x.bucket(i); at != 0; at = at.Get().chain {
				length++
			}
			if length > 12 {
				t.Fatalf("%s: a chain of %d keys", name, length)
			}
		}
		heap.Close()
	}
}
