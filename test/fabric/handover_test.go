package fabric

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTablesAndLIDsPassBetweenWeftAndOpenSM(t *testing.T) {
	t.Parallel()
	run := map[string]func(*site, ...string){"weft": (*site).once, "opensm": (*site).opensmOnce}
	for from, to := range map[string]string{"weft": "opensm", "opensm": "weft"} {
		t.Run(from+" to "+to, func(t *testing.T) {
			first := newSite(t).withIbsim(tree)
			run[from](first, "-D", "0x43", "-R", "minhop")
			second := quietSite(t).withIbsim(tree)
			second.write("guid2lid", first.read("guid2lid"))
			run[to](second.on("H20"))
			if diff := cmp.Diff(first.cabling(), second.cabling()); diff != "" {
				t.Errorf("LIDs differ:\n%s", diff)
			}
			if from == "weft" {
				for _, manager := range []string{"opensm", "weft"} {
					third := quietSite(t).withIbsim(tree)
					third.write("guid2lid", first.read("guid2lid"))
					run[manager](third, "-R", "file", "-U", filepath.Join(first.dir, "opensm-lfts.dump"))
					if diff := cmp.Diff(first.tables(), third.tables()); diff != "" {
						t.Errorf("%s loads other tables:\n%s", manager, diff)
					}
				}
			}
		})
	}
}

func TestTakingOverFromOpenSMMovesNothing(t *testing.T) {
	s := newSite(t).withIbsim(tree)
	s.opensmOnce("-R", "ftree")
	s.write("guid2lid", "")
	cabling, tables := s.cabling(), s.tables()
	s.on("H20").once()
	if s.witness(); s.cabling() != cabling {
		t.Error("LIDs changed")
	}
	// OpenSM leaves spines without routes to each other, which Weft adds.
	now := strings.Split(s.tables(), "Unicast")
	for i, table := range strings.Split(tables, "Unicast") {
		s.contains(now[i], regexp.MustCompile(`(?m)^0x.*`).FindAllString(table, -1)...)
	}
}
