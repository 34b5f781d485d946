package fabric

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// startAs starts Weft or OpenSM on a host, with a cache of its own as on a real cluster.
func (s *site) startAs(kind, host string, flags ...string) *manager {
	home := s.on(host)
	cache := filepath.Join(s.dir, host)
	s.check(os.MkdirAll(cache, 0o755))
	home.env = append(home.env, "OSM_CACHE_DIR="+cache)
	if kind == "weft" {
		return home.start(append([]string{weft, "sm", "--api_socket", host + ".sock"}, flags...)...)
	}
	return home.start(append([]string{kind}, flags...)...)
}

// awaitMaster waits until a third host gets answers from a master on the given one.
func (s *site) awaitMaster(host string, tool ...string) {
	s.t.Helper()
	third, guid := s.on("H5"), strings.TrimLeft(s.id(host)[2:], "0")
	want := regexp.MustCompile(`sm guid 0x` + guid[:len(guid)-1] + `\w,.*SMINFO_MASTER`)
	s.await("a master on "+host, func() bool {
		role, _ := third.try(append([]string{"sminfo", "-t", "100"}, tool...)...)
		_, status := third.try("saquery", "-t", "100", "NR", "1")
		return want.MatchString(role) && status == 0
	})
}

func (s *site) awaitStandby(path string, tool ...string) {
	s.t.Helper()
	s.await("a standby at "+path, func() bool {
		role, _ := s.try(slices.Concat([]string{"sminfo", "-t", "100", "-D"}, tool, []string{path})...)
		return strings.Contains(role, "SMINFO_STANDBY")
	})
}

var pairs = [][2]string{{"weft", "weft"}, {"weft", "opensm"}, {"opensm", "weft"}}

// OpenSM's own defaults would make each of its takeovers last a minute.
const impatient = "sminfo_polling_timeout 200\npolling_retry_number 2\n"

func (s *site) patienceFor(kind string) []string {
	if kind == "weft" {
		return []string{"-F", "keys"}
	}
	s.write("impatient", s.read("keys")+impatient)
	return []string{"-F", "impatient"}
}

func TestTheFabricIsHandedOverAndTakenBack(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, keys string
		start      func(*site, string) *site
		tool       []string
	}{
		{"under ibsim", "sm_key 0x5eed\n", (*site).withIbsim, nil},
		{"with the default keys", "", func(s *site, spec string) *site { return s.withSim(spec) }, nil},
		{"with an M_Key", "sm_key 4660\nm_key 0xbeef\nm_key_protection_level 2\n", func(s *site, spec string) *site { return s.withSim(spec) }, []string{"-y", "0xbeef"}},
	} {
		for _, pair := range pairs {
			if pair[1] == "opensm" && c.name == "under ibsim" {
				continue // ibsim drops the answer to the trap by which OpenSM asks, and OpenSM waits for it for ever
			}
			t.Run(fmt.Sprint(pair[0], " to ", pair[1], " ", c.name), func(t *testing.T) {
				s := c.start(newSite(t).needs("saquery", "sminfo"), tree)
				s.write("keys", c.keys)
				lids := func() string {
					return regexp.MustCompile(`(?m)^#.*`).ReplaceAllString(s.run(append([]string{"ibnetdiscover"}, c.tool...)...), "")
				}
				first := s.startAs(pair[0], "H0", append(s.patienceFor(pair[0]), "-p", "1")...)
				s.awaitMaster("H0", c.tool...)
				before := lids()

				second := s.startAs(pair[1], "H20", append(s.patienceFor(pair[1]), "-p", "2")...)
				s.awaitMaster("H20", c.tool...)
				s.on("H20").awaitStandby("0,1,5,1,1", c.tool...)
				if diff := cmp.Diff(before, lids()); diff != "" {
					t.Errorf("the handover changed LIDs:\n%s", diff)
				}
				second.kill()
				s.awaitMaster("H0", c.tool...)
				if diff := cmp.Diff(before, lids()); diff != "" {
					t.Errorf("the takeover changed LIDs:\n%s", diff)
				}
				if logs := first.log() + second.log(); strings.Contains(logs, "unknown subnet manager") || strings.Contains(logs, "non-matching") {
					t.Error("they do not know each other")
				}
			})
		}
	}
}

// registrations returns what clients have registered, and where hosts get multicast.
func (s *site) registrations() string {
	var all []string
	for _, query := range []string{"MCMR", "SR", "GIR"} {
		all = append(all, records(s.run("saquery", "--smkey", "1", query))...)
	}
	all = slices.DeleteFunc(all, func(record string) bool {
		return strings.HasPrefix(record, "GUIDInfo") && !strings.Contains(record, "0x0a01")
	})
	all = append(all, strings.Split(s.hostMasks(s.run("saquery", "MFTR")), "\n")...)
	return strings.Join(slices.Sorted(slices.Values(all)), "\n")
}

func TestGroupsAndServicesOutliveTheMaster(t *testing.T) {
	t.Parallel()
	for _, pair := range pairs {
		for how, priority := range map[string]string{"killed": "1", "outranked": "3"} {
			t.Run(fmt.Sprint(pair[0], " ", how, ", to ", pair[1]), func(t *testing.T) {
				s := newSite(t).needs("saquery", "sminfo").withSim(smallTree)
				s.write("keys", "")
				master := s.startAs(pair[0], "H0", "-p", "2")
				s.awaitMaster("H0")
				settle := func(register bool) string {
					for n := 0; register && n < 3; n++ {
						s.on([]string{"H3", "H9", "H10"}[n]).run(s.client("register", fmt.Sprint(1+n/2))...)
					}
					s.await("the multicast tables", func() bool { return strings.Count(s.hostMasks(s.run("saquery", "MFTR")), "\n") == 4 })
					return s.registrations()
				}
				before := settle(true)
				standby := s.startAs(pair[1], "H12", append(s.patienceFor(pair[1]), "-p", priority)...)
				if how == "killed" {
					if s.awaitStandby("0,1,5,4,1"); pair[1] == "weft" {
						standby.awaitLog("has a copy", 1)
					}
					master.kill()
				}
				s.awaitMaster("H12")
				// OpenSM copies nothing, and leaves it to the clients.
				if diff := cmp.Diff(before, settle(pair[1] == "opensm")); diff != "" || !strings.Contains(before, "service 2") {
					t.Errorf("-before +after:\n%s", diff)
				}
			})
		}
	}
}

func TestAnOpenSMWithAnotherKeyIsReportedAndLearnsNothing(t *testing.T) {
	s := newSite(t).needs("sminfo").withSim(tree)
	s.write("keys", "sm_key 0x5ec2e7\nm_key 0xbeef\nm_key_protection_level 1\n")
	master := s.startAs("weft", "H0", "-F", "keys", "--log_format", "json")
	s.awaitMaster("H0")
	stranger := s.startAs("opensm", "H20", "-p", "15", "-k", "2")
	master.awaitLog(`"event":"unknown_manager","node":"H20"`, 1)
	stranger.awaitLog("with sm_key 0x0000000000000000", 1)
	s.await("the metric", func() bool { return s.metric(s.metrics("H0.sock"), "weft_sm_unknown_managers") == 1 })
	s.awaitMaster("H0")
}
