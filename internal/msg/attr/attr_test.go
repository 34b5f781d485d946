package attr

import (
	"errors"
	"fmt"
	"slices"
	"testing"
)

func TestCopyAndClear(t *testing.T) {
	var deleted []string
	record := func(owner, value any) error {
		deleted = append(deleted, fmt.Sprint(owner, value))
		return nil
	}
	doubled := &Key{Delete: record, Copy: func(_, value any) (any, bool, error) { return 2 * value.(int), true, nil }}
	private := &Key{Delete: record}
	a, b := Set{Owner: "a"}, Set{Owner: "b"}
	if err := errors.Join(a.Put(doubled, 1), a.Put(private, 2), a.Put(doubled, 3), a.Copy(&b), a.Clear(), b.Clear()); err != nil {
		t.Fatal(err)
	}
	if want := []string{"a1", "a3", "a2", "b6"}; !slices.Equal(deleted, want) {
		t.Errorf("deleted %q, want %q", deleted, want)
	}
}

func TestDeleteMayFailOrUseTheSet(t *testing.T) {
	var s Set
	refusal := errors.New("refused")
	other := new(Key)
	key := &Key{Delete: func(_, _ any) error { return errors.Join(s.Delete(other), refusal) }}
	if err := errors.Join(s.Put(other, 1), s.Put(key, 2)); err != nil {
		t.Fatal(err)
	}
	if err := s.Clear(); !errors.Is(err, refusal) {
		t.Fatalf("Clear: %v", err)
	}
	_, otherStays := s.Get(other)
	if value, _ := s.Get(key); value != 2 || otherStays {
		t.Errorf("value %v, other stays %v", value, otherStays)
	}
}
