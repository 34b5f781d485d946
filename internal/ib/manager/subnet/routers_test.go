package subnet_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/ib/manager/subnet"
)

const prefixRoutes = "# east\r\n0xFEC0000000000001\t0002c90300a1b2c3\r\n\r\n* *  # the rest\r\n"

func TestPrefixRoutes(t *testing.T) {
	routes, err := subnet.ParsePrefixRoutes("f", prefixRoutes)
	if err != nil || !slices.Equal(routes, []subnet.PrefixRoute{{0xFEC0000000000001, 0x0002C90300A1B2C3}, {}}) {
		t.Error(routes, err)
	}
	for _, bad := range []string{"*", "* * *", "fec0:: *"} {
		if _, err := subnet.ParsePrefixRoutes("f", "\n"+bad); err == nil || !strings.HasPrefix(err.Error(), "f:2: ") {
			t.Errorf("%q: %v", bad, err)
		}
	}
}

func FuzzPrefixRoutes(f *testing.F) {
	f.Add(prefixRoutes)
	f.Fuzz(func(t *testing.T, text string) {
		if routes, err := subnet.ParsePrefixRoutes("f", text); err != nil && (routes != nil || !strings.HasPrefix(err.Error(), "f:")) {
			t.Error(routes, err)
		}
	})
}
