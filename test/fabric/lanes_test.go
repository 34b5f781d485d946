package fabric

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/weft/weft/internal/ib/topo"
)

// laneTables reads, with the stock tools, all that QoS sets in H0, in its switch
// and in one more.
func (s *site) laneTables(ports ...string) (tables []string) {
	info := regexp.MustCompile(`(?m)^(VLHighLimit|OperVLs|SMSL):.*`)
	places := [][]string{{"0", "1"}}
	for _, port := range ports {
		places = append(places, []string{"0,1", port}, []string{"0,1," + ports[len(ports)-1], port})
	}
	for _, place := range places {
		query := func(what string) string { return s.run("smpquery", "-D", what, place[0], place[1]) }
		tables = append(tables, fmt.Sprint(place, info.FindAllString(query("portinfo"), -1)), query("sl2vl"), query("vlarb"))
	}
	return tables
}

func TestQoSTablesAgreeWithOpenSM(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"defaults": "",
		"general":  "qos_high_limit 255\nqos_vlarb_high 0:200,0:100\nqos_vlarb_low 1:128,1:128,2:64,9:3,3:1,4:1,5:1,6:1,7:9\n",
		"by kind": "qos_sl2vl 0,1,2,15,4,12,12\nqos_ca_sl2vl 1,1,0,0,\nqos_swe_vlarb_low 0:0,1:64,2:128\nqos_ca_vlarb_high 3:16\n" +
			"qos_swe_high_limit 6\nqos_max_vls 4\n",
		"two lanes": "max_op_vls 2\nqos_vlarb_low 0:1,1:2,2:4,3:8\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var results [2][]string
			for i, run := range []func(*site, ...string){(*site).opensmOnce, (*site).once} {
				s := quietSite(t).withIbsim(tree)
				s.write("qos.conf", text)
				// OpenSM's first sweep writes the tables of a switch before it limits the lanes.
				for range 2 - i {
					run(s, "-F", "qos.conf", "-Q")
				}
				results[i] = s.laneTables("1", "5")
			}
			if diff := cmp.Diff(results[0], results[1]); diff != "" {
				t.Errorf("-OpenSM +Weft:\n%s", diff)
			}
		})
	}
}

// torusFile seeds a generated torus of 5x4x3 at its first switch.
const (
	torus     = "torus:5x4x3,hosts=1"
	torusFile = "torus 5 4 3\nxp_link 0x2000000000000 0x200000000000c\nzm_link 0x2000000000000 0x2000000000002\n" +
		"yp_link 0x2000000000000 0x2000000000003\nym_link 0x2000000000000 0x2000000000009\nx_dateline 2\n"
)

func TestIbdmchkFindsNoLoopForAnyEngine(t *testing.T) {
	t.Parallel()
	const random = "random:32,hosts=1,degree=4"
	for _, c := range []struct {
		engine, spec string
		lanes        bool
	}{
		{"ftree", tree, false}, {"minhop", tree, false}, {"sssp", tree, false}, {"dfsssp", tree, false},
		{"updn", random, false}, {"dnup", random, false}, {"dor", "torus:5x5,hosts=1", false}, {"nue", random, false},
		{"nue", random, true}, {"dfsssp", random, true}, {"lash", "torus:6x5,hosts=1,remove=4", true}, {"torus-2QoS", torus, true},
	} {
		t.Run(c.engine+" on "+c.spec, func(t *testing.T) {
			s := newSite(t).withIbsim(c.spec)
			s.write("torus.conf", torusFile)
			flags := []string{"-D", "0x43", "-Q", "-R", c.engine + ",no_fallback", "--torus_config", "torus.conf"}
			if c.lanes {
				flags = append(flags, "--nue_max_num_vls", "8")
			}
			s.once(flags...)
			s.findNoLoop(c.engine, c.lanes)
		})
	}
}

// findNoLoop runs ibdmchk on the dumps. It crashes after its verdict, so its status means nothing.
func (s *site) findNoLoop(engine string, lanes bool) string {
	s.t.Helper()
	check := []string{"ibdmchk", "-s", "opensm-subnet.lst", "-f", "opensm.fdbs", "-m", "opensm.mcfdbs", "-M"}
	// For packets that start at a switch it takes the first lane to be the level, whatever the map says.
	if engine != "torus-2QoS" {
		check = append(check, "-a")
	}
	if lanes {
		blind, _ := s.outside().try(check...)
		s.contains(blind, "credit loops in routing") // so it is the lanes that prevent them
		check = append(check, "-c", "opensm-path-sl.dump", "-d", "opensm-sl2vl.dump")
	}
	verdict, _ := s.outside().try(check...)
	if s.contains(verdict, "no credit loops found"); strings.Contains(verdict, "-E-") {
		s.t.Errorf("ibdmchk:\n%s", verdict)
	}
	return verdict
}

func TestIbdmchkFindsNoLoopWithMulticastAfterFaults(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{"auto", "dfsssp", "torus-2QoS"} {
		t.Run(engine, func(t *testing.T) {
			s := newSite(t).needs("ibdmchk").withSim("torus:5x5,hosts=1")
			s.write("torus.conf", "torus 5 5 1\nxp_link 0x2000000000000 0x2000000000005\nyp_link 0x2000000000000 0x2000000000001\n")
			m := s.start(weft, "sm", "-D", "0x43", "-Q", "-R", engine+",no_fallback", "--torus_config", "torus.conf")
			m.awaitLog(up, 1)
			for host := 1; host < 25; host += 2 {
				s.run(append([]string{"env", fmt.Sprint("WEFT_SIM_NODE=H", host)}, s.client("register", "1")...)...)
			}
			for _, port := range []string{"S0[3]", "S12[2]", "S12[3]", "S12[4]", "S12[5]"} {
				s.fault("unplug", port)
			}
			m.awaitLog(up+" 24 switches", 1)
			m.stop()
			s.contains(s.findNoLoop(engine, engine != "auto"), "12 HCAs")
		})
	}
}

// pathLevels asks for the levels of paths between some hosts, which are spread
// over the fabric.
func (s *site) pathLevels() (levels []string) {
	seen, err := topo.Read("ibnetdiscover", strings.NewReader(s.cabling()))
	s.check(err)
	hosts, level := len(seen.Fabric.Nodes)-seen.Fabric.Switches, regexp.MustCompile(`\bsl\.+(\w+)`)
	lid := func(host int) topo.LID {
		base, _ := seen.LIDs.Of(seen.Fabric.Port(topo.NodeID(seen.Fabric.Switches+host), 1))
		return base
	}
	rng := rand.New(rand.NewPCG(1, 1))
	for range 60 {
		reply := s.run("saquery", "-p", "--src-to-dst", fmt.Sprintf("%d:%d", lid(rng.IntN(hosts)), lid(rng.IntN(hosts))))
		levels = append(levels, level.FindString(reply))
	}
	return levels
}

// Either manager can then take over from the other while connections last.
func TestTorusLevelsAndLanesAgreeWithOpenSM(t *testing.T) {
	t.Parallel()
	var results [2][]string
	for i, program := range [][]string{{"opensm"}, {weft, "sm"}} {
		s := quietSite(t).withIbsim(torus)
		s.write("torus.conf", torusFile)
		s.write("policy.conf", "qos-ulps\n default : 1\n any, target-port-guid 0x1000000000000-0x1000000000040 : 9\nend-qos-ulps\n")
		s.write("qos.conf", "qos_swe_vlarb_low 5:24,4:24,1:8,0:8,2:8,3:8,6:24,7:24\nqos_ca_vlarb_low 0:16,1:32\n")
		m := s.start(append(program, "-F", "qos.conf", "-Q", "-Y", "policy.conf", "-R", "torus-2QoS", "--torus_config", "torus.conf")...)
		s.awaitActive()
		s.await("paths", func() bool {
			reply, _ := s.try("saquery", "-p", "--src-to-dst", "1:2")
			return strings.Contains(reply, "PathRecord")
		})
		levels := s.pathLevels()
		if kinds := slices.Compact(slices.Sorted(slices.Values(levels))); len(kinds) < 8 {
			t.Errorf("%v gives only the levels %q", program, kinds)
		}
		results[i] = append(levels, s.laneTables("1", "2", "4", "7")...)
		m.signal(syscall.SIGKILL)
	}
	if diff := cmp.Diff(results[0], results[1]); diff != "" {
		t.Errorf("-OpenSM +Weft:\n%s", diff)
	}
}
