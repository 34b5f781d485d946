package command

import (
	"strings"
	"testing"

	"github.com/weft/weft/internal/job/pmi/wire"
	"github.com/weft/weft/internal/param"
)

func TestFlagNamesAreDistinct(t *testing.T) {
	seen := map[string]bool{}
	for _, f := range flags() {
		for name := range strings.FieldsSeq(f.names) {
			if seen[name] {
				t.Errorf("two flags are named %s", name)
			}
			seen[name] = true
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("-np 2 --mca btl ^openib -x A=b --map-by=socket:PE=2 a -n : -H x:1 -genv A b -- -b")
	f.Add("- --mca=a --output tag,x")
	f.Fuzz(func(t *testing.T, text string) {
		line, err := Parse(strings.Split(text, " "), param.Defaults())
		if err != nil || line.Help || line.Version {
			return
		}
		for _, p := range line.programs {
			if len(p.args) == 0 || p.ranks < 0 || p.ranks > wire.MaxRanks {
				t.Errorf("got %+v", p)
			}
		}
	})
}
