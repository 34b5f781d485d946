package info

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/msg/errs"
)

func TestOrderAndClone(t *testing.T) {
	var i Info
	if err := errors.Join(i.Set("b", "1"), i.Set("a", "2"), i.Set("c", ""), i.Set("b", "3")); err != nil {
		t.Fatal(err)
	}
	clone := i.Clone()
	if err := i.Delete("a"); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(i.Keys(), []string{"b", "c"}) || !slices.Equal(clone.Keys(), []string{"b", "a", "c"}) {
		t.Errorf("keys %q, and the clone's %q", i.Keys(), clone.Keys())
	}
	if value, _ := i.Get("b"); value != "3" {
		t.Errorf("b = %q", value)
	}
}

func TestErrors(t *testing.T) {
	var i Info
	_, noSuchNumber := (*Info)(nil).Key(0)
	for err, class := range map[error]errs.Class{
		i.Set("", "v"): errs.InfoKey,
		i.Set(strings.Repeat("k", MaxKey+1), "v"):   errs.InfoKey,
		i.Set("k", strings.Repeat("v", MaxValue+1)): errs.InfoValue,
		i.Delete("k"): errs.InfoNokey,
		noSuchNumber:  errs.Arg,
	} {
		if !errors.Is(err, class) {
			t.Errorf("got %v, want %s", err, class.Name())
		}
	}
}
