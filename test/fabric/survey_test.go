package fabric

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// verdict is what scripts read of `weft fabric check --json`.
type verdict struct {
	Pairs       int  `json:"pairs"`
	Unreachable int  `json:"unreachable_pairs"`
	Loop        bool `json:"credit_loop"`
	AnyLoop     bool `json:"credit_loop_with_switches"`
	Balance     struct{ Busiest float64 }
	Findings    []struct{ Severity, Kind, Text string }
}

// survey runs a command of `weft fabric`, which needs no ibsim, and requires one of some statuses.
func (s *site) survey(statuses string, args ...string) string {
	s.t.Helper()
	plain := *s
	if plain.env = append(slices.Clone(s.env), "WEFT_SM_API="); slices.Contains(s.prefix, "ibsim-run") {
		plain.prefix = nil
	}
	output, status := plain.try(append([]string{weft, "fabric"}, args...)...)
	if !strings.Contains(statuses, fmt.Sprint(status)) || strings.Contains(output, "goroutine ") {
		s.t.Fatalf("%v has status %d, not %s:\n%s", args, status, statuses, output)
	}
	return output
}

func (s *site) verdict(args ...string) (v verdict) {
	s.t.Helper()
	s.check(json.Unmarshal([]byte(s.survey("023", append([]string{"check", "--json"}, args...)...)), &v))
	return v
}

func TestAnOperatorTriesAChange(t *testing.T) {
	s := newSite(t)
	s.survey("0", "gen", "fat-tree:32,radix=8,rate=4xNDR", "-o", "plan.net")
	s.contains(s.survey("0", "check", "plan.net"), "all 992 pairs", "no credit loop", "1.00 times the lower bound of 28", "All is well")
	s.contains(s.survey("0", "route", "plan.net", "-R", "updn,dor", "-o", "tables"), "dor: the fabric is not a mesh", "The tables of updn are in tables")
	s.write("other-guids", strings.ReplaceAll(s.read("tables"), "portguid 0x0001", "portguid 0x0007"))
	s.contains(s.survey("0", "check", "plan.net", "--routes", "other-guids"), "all 992 pairs")
	s.survey("0", "export", "plan.net", "--routes", "tables", "-o", "before.json")
	s.contains(s.survey("0", "diff", "before.json", "plan.net", "--new-routes", "tables"), "Nothing changed")

	s.contains(s.survey("0", "what-if", "before.json", "S1/5", "-o", "after.json"), "cut off     nobody", "56 routes, until", "28 -> 40 routes", "22.5% of the bandwidth")
	s.contains(s.survey("2", "what-if", "before.json", "S1"), "First move the jobs off H[4-7]")
	s.contains(s.survey("0", "what-if", "before.json"), "The worst of 4 switches at level 1", "The worst of 32 cables")
	s.contains(s.survey("2", "diff", "before.json", "after.json"), `- "S1"[5] - "S8"[2] is gone`, "56 of 992 routes")
	s.contains(s.survey("2", "check", "after.json", "--expect", "plan.net"), "warning: missing-cable")
	s.survey("0", "check", "after.json", "--ignore", "missing-cable")
	s.contains(s.survey("3", "check", "after.json", "--routes", "tables"), "56 routes between adapters cannot arrive", "by port 5, which has no link")
	s.contains(s.survey("0", "load", "after.json", "--pattern", "shift"), "2 flows", "Add `-o FILE`")
	s.contains(s.survey("0", "export", "after.json", "-f", "csv"), "routes_out", ",4xNDR,400,40,")

	for _, args := range []string{
		"gen torus:3x3", "check plan.net", "route after.json -R all", "what-if plan.net", "what-if plan.net S8", "diff before.json after.json",
		"load plan.net --pattern random -o hosts", "export plan.net",
	} {
		if output := s.survey("02", strings.Fields(args+" --json")...); !json.Valid([]byte(output)) {
			t.Errorf("%s --json prints %s", args, output)
		}
	}
}

// realDump is ibnetdiscover -g as it prints an old and a new fabric: warnings, a
// chassis, odd descriptions, and links that only one end lists.
const realDump = `ibwarn: [4711] _do_madrpc: recv failed: Connection timed out
src/query_smp.c:195; umad (DR path slid 0; dlid 0; 0,1,7 Attr 0x11:0) bad status 110; Connection timed out
#
# Topology file: generated on Mon Mar  2 09:00:00 2026
#

Chassis 1 (guid 0x8f10400400e2f)

# Spine Nodes
vendid=0x8f1
devid=0x5a30
sysimgguid=0x8f10400400e2f		# Chassis 1
switchguid=0x10(10)	# ISR9288 Spine 1 Chip 1
Switch	24 "S-0000000000000010"		# "spine "one" #1" base port 0 lid 1 lmc 0
[1][ext 1]	"S-0000000000000020"[3]		# "leaf" lid 2 4xDDR
[2][ext 2]	"S-0000000000000020"[4]		# "leaf" lid 2 1xDDR
[3]	"H-0000000000000050"[1](51) 		# "" lid 5 4xFDR10

Non-Chassis Nodes

switchguid=0x20(20)
Switch	24 "S-0000000000000020"		# "leaf" enhanced port 0 lid 2 lmc 0
[1]	"H-0000000000000030"[1](31) 		# "x" lid 3 4xXDR

caguid=0x30
Ca	1 "H-0000000000000030"		# "` + "\x1b[2J\x1b]0;owned\x07 \u202e\x9b" + `"
[1](31) 	"S-0000000000000020"[1]		# lid 3 lmc 0 "leaf" lid 2 4xXDR

caguid=0x40
Ca	1 "H-0000000000000040"		# "node2 HCA-1"
[1](41) 	"S-0000000000000020"[2]		# lid 0 lmc 0 "leaf" lid 2 4x???

caguid=0x50
Ca	1 "H-0000000000000050"		# ""
`

func TestRealDumpsAreReadAndTheirNamesStayText(t *testing.T) {
	s := newSite(t)
	s.write("real.net", realDump)
	s.contains(s.survey("2", "check", "real.net"), "2 switches, 3 adapters, 5 links", `"spine \"one\" #1"[2] - "leaf"[4] runs at 1xDDR`)
	for _, args := range []string{
		"check real.net --expect torus:3", "route real.net -o -", "what-if real.net leaf", "what-if real.net", "diff real.net torus:3", "load real.net",
		"export real.net -f slurm", "export real.net -f dot --adapters", "export real.net -f csv", "export real.net --json", "load real.net --json",
	} {
		if output := s.survey("02", strings.Fields(args)...); strings.ContainsAny(output, "\x1b\x07\u202e\u009b") || strings.Contains(output, "\x9b") {
			t.Errorf("%s prints %q", args, output)
		}
	}
}

func TestAFileThatShowsAFaultIsNotCalledWell(t *testing.T) {
	s := newSite(t)
	net := s.survey("0", "gen", "fat-tree:8,radix=4")
	s.write("cut.net", net[:strings.Index(net, "[1]")])
	s.contains(s.survey("1", "check", "cut.net"), "cut.net:5:", "is the file cut off?")
	s.write("alone.net", "# Initiated from node 0001000000000000 port 0001000000000001\n"+s.read("cut.net"))
	s.contains(s.survey("3", "check", "alone.net"), "the fabric has no link at all")

	s.write("lids.net", strings.Replace(net, "port 0 lid 0", "port 0 lid 7", 2))
	s.survey("0", "route", "lids.net", "-o", "tables")
	for _, args := range []string{"check lids.net", "check lids.net --routes tables"} {
		s.contains(s.survey("3", strings.Fields(args)...), "error: duplicate-lid", `"S1"[0] and "S2"[0] both have LID 7`)
	}

	for _, end := range []string{`"S-0002000000000004"[1]		# "S4"`, `"S-0002000000000000"[3]		# "S0"`} {
		s.write("rates.net", strings.Replace(net, end+" lid 0 4xEDR", end+" lid 0 1xSDR", 1))
		s.contains(s.survey("2", "check", "rates.net"), `"S0"[3] - "S4"[1] runs at 1xSDR`)
	}
}

func TestSwitchesOfOneDescriptionAreToldApart(t *testing.T) {
	s := newSite(t)
	s.write("same.net", regexp.MustCompile(`"S\d"`).ReplaceAllString(s.survey("0", "gen", "fat-tree:8,radix=4"), `"Quantum"`))
	const leaf, spine = `"Quantum" (0x0002000000000000)`, `"Quantum" (0x0002000000000004)`
	s.contains(s.survey("0", "what-if", "same.net", "0x0002000000000000/3", "-o", "after.json"), leaf+"[3] - "+spine+"[1]")
	s.contains(s.survey("2", "check", "after.json"), leaf+" has no cable to "+spine)
	s.contains(s.survey("0", "load", "same.net"), `"H0"[1] -> `+leaf+"[1]")
	s.contains(s.survey("0", "export", "same.net", "-f", "dot"), `Quantum\n0x0002000000000004`)
	s.contains(s.survey("1", "what-if", "same.net", "Quantum"), "such as "+leaf+" and")
}

func TestBadInputGetsItsLineAndCause(t *testing.T) {
	s := newSite(t)
	s.survey("0", "gen", "fat-tree:8,radix=4", "-o", "good.net")
	s.survey("0", "route", "good.net", "-o", "good.dump")
	net, dump := s.read("good.net"), s.read("good.dump")
	s.write("cut.net", net[:strings.LastIndex(net, "vendid")])
	s.write("twice.net", strings.Replace(net, `"S-0002000000000004"[1]`, `"S-0002000000000004"[2]`, 1))
	s.write("cut.dump", dump[:strings.LastIndex(dump, "0x000d")])
	s.write("short.dump", dump[:strings.LastIndex(dump, "Unicast")])
	s.write("twice.dump", strings.Replace(dump, "0x0002 ", "0x0001 ", 1))
	s.write("job", "weft-traffic 1\nrank 0 H0\nrank 1 elsewhere\nend\n")
	s.write("kept", "precious")
	s.survey("0", "gen", "fat-tree:8,radix=4", "-o", "good.json")
	s.write("wide.json", strings.Replace(s.read("good.json"), `"ports":4`, `"ports":400`, 1))
	for args, want := range map[string]string{
		"check cut.net":                         `cut.net:\d+: the file never describes .* cut off`,
		"check twice.net":                       `twice.net:\d+: .* is cabled to both`,
		"check good.dump":                       `holds forwarding tables, and no cables`,
		"check good.net --routes cut.dump":      `cut.dump:93: .* cut off`,
		"check good.net --routes short.dump":    `short.dump:80: .* no table for 1 of the 6 switches, such as "S5"`,
		"check good.net --routes twice.dump":    `twice.dump:3: LID 0x0001 has port 0 already`,
		"check good.net --routes good.net":      `good.net: no line starts a table`,
		"check .":                               `holds no opensm-subnet.lst`,
		"check good.net -R ftre":                `"ftre" is unknown`,
		"check good.net --ignore cables":        `--ignore takes unreachable`,
		"gen fat-tree:99,taper=0":               `taper must be a whole number`,
		"what-if good.net S9":                   `"S9": the fabric has no such node`,
		"load good.net --traffic job":           `job: no adapter's description starts with "elsewhere"`,
		"load good.net -o kept":                 `all-to-all loads the same links`,
		"route torus:5x5 -R ftree -o kept":      `no engine that -R names can route`,
		"route torus:5x5 --lanes 8 -o kept":     `holds no service levels`,
		"export torus:3,hosts=0 -fslurm -okept": `no adapter's description starts with a host's name`,
		"check":                                 "expected `weft fabric check FABRIC`, and got 0 arguments",
		"diff good.net":                         "weft fabric diff OLD NEW",
		"check - --routes -":                    `the fabric or its routes, not both`,
		"check wide.json":                       `wide.json: at byte \d+: nodes.ports cannot be this number 400`,
		"export good.net -o nowhere/x.csv":      `cannot write nowhere/x.csv: no such file`,
		"load good.net --spare job":             `--spare is for a new placement`,
		"chek good.net":                         `unknown command "chek"`,
	} {
		if output := s.survey("1", strings.Fields(args)...); !regexp.MustCompile(want).MatchString(output) {
			t.Errorf("%s says %s", args, output)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(s.dir, ".*")); s.read("kept") != "precious" || left != nil {
		t.Errorf("a failure left %q and %v", s.read("kept"), left)
	}
}

func TestALongWaitShowsABarOnATerminal(t *testing.T) {
	s := newSite(t)
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	s.check(err)
	defer screen.Close() //nolint:errcheck // only read
	s.check(unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	s.check(err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	s.check(err)
	cmd := s.command(weft, "fabric", "check", "-")
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, "TERM=xterm", "NO_COLOR="), terminal, terminal
	input, err := cmd.StdinPipe()
	s.check(err)
	s.check(cmd.Start())
	s.check(terminal.Close())
	bar := make([]byte, 30)
	_, err = io.ReadFull(screen, bar) // the input is held back until it shows
	s.check(err)
	fmt.Fprint(input, s.survey("0", "gen", "fat-tree:8,radix=4"))
	s.check(input.Close())
	rest, _ := io.ReadAll(screen) // a terminal that is closed reads as an error
	s.check(cmd.Wait())
	s.contains(string(bar)+string(rest), "####", "reading -", "\r\x1b[K\x1b[1m-", "\x1b[32mAll is well")
}
