package sm_test

import (
	"testing"

	"github.com/weft/weft/internal/ib/mad"
)

func TestASwitchThatStartsWithAnImpossibleTopComesUp(t *testing.T) {
	r := newRig(t, tree, 1)
	r.device("S1").Switch.Set(mad.SwitchLFTTop, 0xC000)
	r.start(r.origin, nil)
	if r.settle(); len(r.warnings) > 0 {
		t.Errorf("warned %q", r.warnings)
	}
}
