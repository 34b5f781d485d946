package fabric

import (
	"bufio"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/weft/weft/test/built"
)

var allFlows = flag.Bool("all-flows", false, "run every flow of osmtest, against OpenSM too")

const smallTree = "fat-tree:16,radix=8"

// client returns the command line of bench/saclient.
func (s *site) client(args ...string) []string {
	built.Once(s.t, "go", "build", "-o", built.Scratch, "../../bench/saclient")
	return append([]string{built.Scratch + "/saclient"}, args...)
}

// begin starts a client, waits for its first line, and returns a function that gives the rest.
func (s *site) begin(args ...string) func() string {
	cmd := s.command(s.client(args...)...)
	pipe, err := cmd.StdoutPipe()
	s.check(err)
	s.check(cmd.Start())
	output := bufio.NewReader(pipe)
	_, err = output.ReadString('\n')
	s.check(err)
	return func() string {
		rest, _ := output.ReadString(0)
		s.check(cmd.Wait())
		return rest
	}
}

// administer starts a manager, and waits until it answers.
func (s *site) administer(args ...string) *manager {
	m := s.needs("saquery", "osmtest").start(args...)
	s.awaitUp()
	s.await("the administrator", func() bool { _, status := s.try("saquery", "-c", "-t", "100"); return status == 0 })
	return m
}

func TestOsmtest(t *testing.T) {
	t.Parallel()
	managers := map[string][]string{"weft": {weft, "sm"}}
	// Debian's osmtest ends flow a before multicast, and its flows e and t do nothing.
	sets := map[string][]string{"main": {"m", "m -M2", "m -G", "q", "a"}}
	if *allFlows {
		managers["opensm"] = []string{"opensm"}
		sets["rest"] = []string{"v", "v -G", "v -d4", "s", "e", "t", "m -M3", "m -M4"}
		sets["lmc"] = []string{"a -d1", "m"} // its inventory has too few paths for an LMC, and fails any manager
		for _, stress := range []string{"s1", "s2", "s3", "s4"} {
			sets[stress] = []string{"f -" + stress}
		}
	}
	for name, command := range managers {
		for set, flows := range sets {
			t.Run(name+"/"+set, func(t *testing.T) {
				s, flags := newSite(t).withSim(smallTree), map[string][]string{"lmc": {"-l", "2"}}
				s.administer(slices.Concat(command, flags[set])...)
				for _, flow := range append([]string{"c"}, flows...) {
					output, status := s.on("H3").try(append([]string{"osmtest", "-f"}, strings.Fields(flow)...)...)
					if status != 0 || !strings.HasSuffix(output, "PASS\n") {
						t.Errorf("flow %s ends with status %d:\n%s", flow, status, output[max(len(output)-2000, 0):])
					} else {
						t.Logf("flow %s passes", flow)
					}
				}
			})
		}
	}
}

var saqueries = []string{
	"CPI", "NR", "PIR", "SL2VL", "PKTR", "VLAR", "IIR", "LR", "SR", "PR", "MCMR", "LFTR", "MFTR", "GIR", "SWIR", "SMIR",
	"-s", "-g", "-m", "-l H9", "-D", "-G H3", "NR 4", "PIR 10/1", "LR 10/1", "LFTR 10/0", "--src-to-dst 4:12", "-p --slid 4", "-p --dlid 10",
}

// What follows from routes, or from the number of packets that a manager has sent.
var (
	routeLines = regexp.MustCompile(`(?m)^\t\t(\d+\t\d+|ActCount.*|MulticastFDBTop.*)$`)
	recordEnd  = regexp.MustCompile(`\n(\S)`)
)

// A switch tells by which port a question came in, and which of several ways OpenSM
// takes depends on its threads.
var (
	switchPort = regexp.MustCompile(`\t(PortNum\.|Lid:)\.*0\n`)
	localPort  = regexp.MustCompile(`LocalPort:.*`)
)

// records splits the output of saquery.
func records(text string) []string {
	return strings.Split(recordEnd.ReplaceAllString(strings.TrimSpace(text), "\x00$1"), "\x00")
}

// saTables returns the sorted records of each saquery.
func (s *site) saTables() map[string][]string {
	tables := map[string][]string{}
	for _, query := range saqueries {
		text := routeLines.ReplaceAllString(s.run(append([]string{"saquery", "--smkey", "1"}, strings.Fields(query)...)...), "")
		if query == "MFTR" {
			text = s.hostMasks(text)
		}
		for _, record := range records(text) {
			if switchPort.MatchString(record) {
				record = localPort.ReplaceAllString(record, "")
			}
			tables[query] = append(tables[query], record)
		}
		slices.Sort(tables[query])
	}
	return tables
}

var maskLine = regexp.MustCompile(`LID\.+(\d+)|(0xc\w+)\t0x(\w+)`)

// hostMasks keeps of the multicast tables of smallTree the ports that lead to hosts.
func (s *site) hostMasks(text string) (kept string) {
	const hostPorts = 0x1E
	var lid string
	for _, line := range maskLine.FindAllStringSubmatch(text, -1) {
		if line[1] != "" {
			lid = line[1]
		} else if mask, _ := strconv.ParseUint(line[3], 16, 16); mask&hostPorts != 0 && regexp.MustCompile(`\.S[0-3]\b`).MatchString(s.run("saquery", "NR", lid)) {
			kept += fmt.Sprintf("switch %s sends %s to hosts %#x\n", lid, line[2], mask&hostPorts)
		}
	}
	return kept
}

func TestTablesAgreeWithOpenSM(t *testing.T) {
	t.Parallel()
	const partitions = `
Default=0x7fff, ipoib, rate=7, mtu=5: ALL=full;
red=0x11, ipoib, sl=2: 0x0001000000000003=full, 0x0001000000000007, SELF=full;
green=0x1000: ALL_CAS=full;
blue=0x122, Q_Key=7, TClass=3:
	mgid=ff12::77, sl=1, scope=2, scope=5
	0x0001000000000007=full, 0x0001000000000013=full, SELF;`
	for name, flags := range map[string][]string{"defaults": nil, "partitions, QoS and LMC": {"-P", "partitions.conf", "-Q", "-l", "1"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var lids string
			serve := func(command ...string) map[string][]string {
				s := quietSite(t).withSim(smallTree)
				s.write("partitions.conf", partitions)
				s.write("guid2lid", lids)
				m := s.administer(append(command, flags...)...)
				if command[0] == "opensm" { // whose first sweep maps to the lanes that links had before it
					m.signal(syscall.SIGHUP)
					m.awaitLog("SUBNET UP", 2)
				}
				for n, host := range []string{"H3", "H9", "H10"} {
					s.on(host).run(s.client("register", fmt.Sprint(1+n/2))...)
				}
				s.await("the multicast tables", func() bool { return strings.Count(s.hostMasks(s.run("saquery", "MFTR")), "\n") == 4 })
				tables := s.saTables()
				m.stop()
				lids = s.read("guid2lid")
				return tables
			}
			theirs := serve("opensm", "-d2")
			for query, ours := range serve(weft, "sm") {
				if diff := cmp.Diff(strings.Join(theirs[query], "\n"), strings.Join(ours, "\n")); diff != "" || ours[0] == "" {
					t.Errorf("saquery %s, from OpenSM's %d records to Weft's %d:\n%.1500s", query, len(theirs[query]), len(ours), diff)
				}
			}
		})
	}
}

func TestReportReachesItsSubscriber(t *testing.T) {
	s := newSite(t).withSim(smallTree)
	s.administer(weft, "sm")
	report := s.on("H3").begin("report", "65")
	s.fault("unplug", "H9[1]")
	s.contains(report(), "fe80::1:0:0:13\n")
}

func TestFloodsLeaveOthersAnswered(t *testing.T) {
	s := newSite(t).withSim("fat-tree:648")
	m := s.administer(weft, "sm")
	var floods []func() string
	for n, kind := range []string{"paths", "tables", "joins"} {
		floods = append(floods, s.on(fmt.Sprint("H", n+1)).begin("flood", "1", "5000", kind))
	}
	paths := s.on("H600").begin("paths", "0.5", "1")
	s.fault("unplug", "S1[19]")
	m.awaitLog("SUBNET UP", 2)
	s.contains(paths(), "lost=0")
	for _, flood := range floods {
		flood()
	}
	// On a busy machine, one second of requests does not fill a port's queue.
	s.await("the warning", func() bool {
		if strings.Contains(m.log(), `"H2"[1] floods subnet administration`) {
			return true
		}
		s.on("H2").begin("flood", "1", "5000", "tables")()
		return false
	})
}
