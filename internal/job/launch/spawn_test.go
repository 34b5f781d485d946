package launch

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// The standard defines a:b:c by counting, which is what this does.
func TestSoftChoosesTheMostThatFit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		asked, free, number := rapid.IntRange(1, 12).Draw(t, "asked"), rapid.IntRange(0, 14).Draw(t, "free"), rapid.IntRange(-6, 16)
		var triplets []string
		var allowed []int
		for range rapid.IntRange(1, 3).Draw(t, "triplets") {
			a, b, c := number.Draw(t, "a"), number.Draw(t, "b"), rapid.SampledFrom([]int{1, 2, 5, -1, -3}).Draw(t, "c")
			text := fmt.Sprint(a, ":", b, ":", c)
			if c == 1 && a == b {
				text = fmt.Sprint(a)
			} else if c == 1 {
				text = fmt.Sprint(a, ":", b)
			}
			triplets = append(triplets, text)
			for n := a; c > 0 && n <= b || c < 0 && n >= b; n += c {
				if n >= 1 && n <= asked {
					allowed = append(allowed, n)
				}
			}
		}
		s, err := parseSoft(strings.Join(triplets, ", "), asked)
		if (err != nil) != (len(allowed) == 0) {
			t.Fatalf("%v allows %v, and gives %v", triplets, allowed, err)
		} else if err != nil {
			return
		}
		want := slices.Min(allowed)
		for _, n := range allowed {
			if n <= free {
				want = max(want, n)
			}
		}
		if got := s.choose(asked, free); got != want {
			t.Fatalf("%v gives %d, want %d", triplets, got, want)
		}
	})
}

func FuzzSoft(f *testing.F) {
	f.Add("2:10:2,7, 9:-4:-3")
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := parseSoft(text, 8); err == nil && (s.choose(8, 5) < 1 || s.choose(8, 5) > 8) {
			t.Errorf("it chooses %d", s.choose(8, 5))
		}
	})
}
