package fabric

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

func TestSimulatedRunPrintsASummary(t *testing.T) {
	s := newSite(t)
	s.contains(s.run(weft, "sm", "--sim", "fat-tree:648", "--once"), "SUBNET UP", "54 switches, 648 adapters", "1296 active", "free of credit loops")

	s.write("pair.net", "Switch 8 \"leaf\"\r\n[1] \"a\"[1] # 4xNDR\r\n[2] \"b\"[1] # 4xXDR\r\n\r\nCa 1 \"a\"\r\n\r\nCa 1 \"b\"\r\n")
	s.contains(s.run(weft, "sm", "--sim", "pair.net", "-o", "-l", "2"), "1 switches, 2 adapters", "1 at 4xNDR, 1 at 4xXDR", "LMC 2")
}

func TestSimulatedLiarsAreLeftOut(t *testing.T) {
	s := newSite(t)
	output, status := s.try(weft, "sm", "--sim", "fat-tree:648", "-o", "--sim-faults", "liar=0.05,seed=1")
	if s.contains(output, "is left out", "SUBNET UP"); status != 2 || s.read("guid2lid") != "" {
		t.Errorf("status %d, and guid2lid holds %q", status, s.read("guid2lid"))
	}
}

func TestBadInputNamesItsCauseAndChangesNothing(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ file, text, flags, want string }{
		{"c", "# mine\nlmc 9\n", "-F c", `c:2: lmc: "9" is not a number from 0 to 7`},
		{"c", "sweep_on_trap maybe\n", "-F c", "c:1: sweep_on_trap"},
		{"c", "\nlmc\n", "-F c", "c:2: expected the name of a setting and its value"},
		{"c", "partitions_config_file p\n", "-F c", "did you mean partition_config_file?"},
		{"p", "a=1: ALL;\nb=2: 0xZZ;\n", "-P p", `p:2: "0xZZ" is not a port GUID`},
		{"p", "a=1: ALL\nb=2: ALL;\n", "-P p", "line 1 lack its ';'"},
		{"p", "", "-P absent", "absent: no such file"},
		{"p", "", "-P .", "is a directory"},
		{"p", "", "-F absent", "absent: no such file"},
		{"q", "vendor=0x2c9 no_enforcing\n", "--quirks q", `q:1: "no_enforcing"`},
		{"r", "0x1\nspine\n", "-R updn -a r", "r:2:"},
		{"guid2lid", "0x1 0x2 0x2\n\n0x3 0x4\n", "", "guid2lid:3: expected a port GUID"},
		{"c", "sm_inactive TRUE\n", "-F c", "--once would never end"},
		{"p", "", "-inactive", "--once would never end"},
		{"c", "qos TRUE\nqos_sl2vl 0,1,99\n", "-F c", "c:2: qos_sl2vl"},
		{"q", "qos-levels\n", "-Q -Y q", "q:1:"},
		{"p", "", "-Q -Y absent", "absent: no such file"},
		{"p", "", "-R torus-2QoS --torus_config absent", "absent: no such file"},
		{"c", "allowed_sm_guids 0x1,two\n", "-F c", "c:1: allowed_sm_guids"},
		{"p", "", "--log_format xml", "not text or json"},
		{"s", `{"version": 2}`, "--state_file s", "its version is 2"},
		{"s", `{"version": 1, "partitions": [{"pkey": 5, "definition": "a: 0xZZ;"}]}`, "--state_file s", "not a port GUID"},
		{"s", "", "--state_file s", "mend it, or delete it"},
		{"p", "", "--log 1", "unknown flag: --log"},
		{"p", "", "stray", `unknown command "stray"`},
		{"p", "", "-p 16", "--priority"},
		{"p", "", "-g 0xdead", "no port of"},
		{"p", "", "--sim-faults loss=2", "chance from 0 to 1"},
		{"p", "", "--sim-faults loss=1", "the local port does not work"},
		{"p", "", "-f absent/log", "absent/log"},
	} {
		s := quietSite(t)
		s.write(c.file, c.text)
		output, status := s.try(append([]string{weft, "sm", "--sim", tree, "-o"}, strings.Fields(c.flags)...)...)
		s.contains(output, c.want)
		if files, _ := os.ReadDir(s.dir); status != 1 || len(files) != 1 || s.read(c.file) != c.text {
			t.Errorf("%s: status %d, and the files %v", c.flags, status, files)
		}
	}
}

func TestSettingsWithoutEffectAreReported(t *testing.T) {
	s := newSite(t)
	s.write("c", "qos FALSE\nqos_high_limit 255\nm_key 0x0\nsweep_intervall 3\nar_sl_mask 0xffff\nlmc_esp0 TRUE\n")
	output, status := s.try(weft, "sm", "--sim", tree, "-o", "-F", "c", "--congestion_control", "-z")
	s.contains(output, "qos_high_limit: no effect without qos", "did you mean sweep_interval?", `c:5: unknown setting "ar_sl_mask"`,
		"c:6: Weft does not act on lmc_esp0", "--congestion_control", "--connect_roots")
	if status != 0 || strings.Count(output, "weft sm: ") != 6 {
		t.Errorf("status %d:\n%s", status, output)
	}
}

func TestCreateConfigKeepsTheSettings(t *testing.T) {
	s := newSite(t)
	s.run(weft, "sm", "--create-config", "first", "--lmc", "2", "-R", "ftree,updn", "-r", "--maxsmps=8", "-F", os.DevNull)
	s.contains(s.read("first"), "\nlmc 2\n", "\nrouting_engine ftree,updn\n", "\nreassign_lids TRUE\n", "\nmax_wire_smps 8\n")
	if s.run(weft, "sm", "-F", "first", "-c", "second"); s.read("first") != s.read("second") {
		t.Errorf("read back as:\n%s", s.read("second"))
	}
}

func TestOpenSMsOwnTemplateAsksForNothing(t *testing.T) {
	s := newSite(t).withIbsim(tree)
	s.run("opensm", "-F", os.DevNull, "-c", "stock")
	if output, status := s.try(weft, "sm", "-o", "-F", "stock", "-f", "log"); status != 0 || strings.Contains(output, "weft sm:") {
		t.Errorf("status %d:\n%s", status, output)
	}
}

func TestReloadNeverOpensTheFabric(t *testing.T) {
	s := newSite(t)
	s.write("p", "a=1: ALL=full;\n")
	m := s.start(weft, "sm", "--sim", tree, "-P", "p", "--record", "events")
	m.awaitLog(up, 1)
	s.write("p", "a=1: ALL=fool;\n")
	m.signal(syscall.SIGHUP)
	m.awaitLog(`keeping the present configuration: p:1: membership "fool"`, 1)
	s.check(os.Remove(filepath.Join(s.dir, "p")))
	m.signal(syscall.SIGHUP)
	m.awaitLog("keeping the present configuration", 2)
	s.write("p", "b=2: ALL=full;\n")
	m.signal(syscall.SIGHUP)
	m.awaitLog(up, 2)
	m.stop()
	s.contains(s.run(weft, "sm", "replay", "events"), regexp.MustCompile(up+".*").FindAllString(m.log(), -1)...)
}

func TestReloadRefusesASlipThatWouldUpsetTheFabric(t *testing.T) {
	s := newSite(t)
	s.write("p", "a=1: ALL=full;\n")
	s.write("c", "routing_engine ar_updn,updn\n")
	s.start(weft, "sm", "--sim", tree, "-F", "c", "-P", "p", "--api_socket", "api").awaitLog(up, 1)
	s.write("p", "# cut short\r\n")
	s.refuses("p defines no partition", "reload", "--api", "api")
	s.write("p", "Default=0x7fff : ALL=limited;")
	s.contains(s.operate("reload", "--api", "api"), "engine updn")
	for engine, cause := range map[string]string{"torus-2QoS": "needs a torus-2QoS.conf", "FTREE,no_fallback,dfssp": `"dfssp" is unknown`} {
		s.write("c", "routing_engine "+engine)
		s.refuses(cause, "reload", "--api", "api")
	}
	s.contains(s.operate("sweep", "--api", "api"), "engine updn")
}

// The faults that crashed OpenSM at random, in a run that can be had again.
func TestReplayReproducesAFaultyRun(t *testing.T) {
	s := newSite(t)
	log := s.run(weft, "sm", "--sim", "random:40,hosts=4,degree=4", "-o", "-f", "stdout", "--record", "events",
		"--sim-faults", "loss=0.05,delay=0.05,reorder=0.5,duplicate=0.2,foreign=0.2,reboot=0.002,seed=3")
	replayed := s.run(weft, "sm", "replay", "events")
	for _, line := range regexp.MustCompile(`(?m)^\S+ (INFO|WARN) +(.*)`).FindAllStringSubmatch(log, -1) {
		s.contains(replayed, line[2])
	}
	s.contains(replayed, up, "all "+regexp.MustCompile(`(\d+) sent`).FindStringSubmatch(log)[1]+" packets")

	record := s.read("events")
	s.write("cut", record[:len(record)/2])
	s.contains(s.run(weft, "sm", "replay", "cut"), "replayed")
	s.write("damaged", record[:len(record)/2]+record[len(record)/2+1000:])
	s.write("other", "lmc 0\n")
	for file, want := range map[string]string{"damaged": "damaged", "other": "not a record"} {
		output, status := s.try(weft, "sm", "replay", file)
		if s.contains(output, want); status != 1 {
			t.Errorf("%s: status %d", file, status)
		}
	}
}

func TestTheRecordStaysWithinItsLimit(t *testing.T) {
	s := newSite(t)
	m := s.start(weft, "sm", "--sim", "fat-tree:128", "--record", "events", "--record-limit", "1")
	for sweeps := 1; strings.Count(m.log(), "beginning a new record") < 2; sweeps = strings.Count(m.log(), up) + 1 {
		if m.awaitLog(up, sweeps); sweeps > 100 {
			t.Fatal("no new record was begun")
		}
		m.signal(syscall.SIGHUP)
	}
	m.stop()
	for _, file := range []string{"events", "events.1"} {
		if s.contains(s.run(weft, "sm", "replay", file), "are the same"); len(s.read(file)) > 1<<20 {
			t.Errorf("%s has %d bytes", file, len(s.read(file)))
		}
	}
	if blocks := regexp.MustCompile(` [1-9]\d* table blocks,`).FindAllString(m.log(), -1); len(blocks) != 1 {
		t.Errorf("tables were written more than once: %q", blocks)
	}
}

func TestDescriptionsStayText(t *testing.T) {
	s := newSite(t)
	s.write("odd.net", "Switch 2 \"s\" # \"a} {b'\x1b[2J\"\n[1] \"h\"[1]\n\nCa 1 \"h\"\n")
	s.run(weft, "sm", "--sim", "odd.net", "-o", "-D", "0x43")
	s.contains(s.read("opensm-subnet.lst"), "{a) (b` [2J}")
}

func TestFlagsMayBeSpelledAsOpenSMAllows(t *testing.T) {
	s := newSite(t)
	s.run(weft, "sm", "-F", os.DevNull, "-create-config", "c", "-maxsmps", "8", "-smkey=0x5", "--prio", "3", "-reassign_lids",
		"-Rftree", "-l2", "-Wa", "-once", "--log_file", "-lmc", "-s", "7", "--D", "0x41")
	s.contains(s.read("c"), "\nmax_wire_smps 8\n", "\nsm_key 0x5\n", "\nsm_priority 3\n", "\nreassign_lids TRUE\n", "\nlmc 2\n",
		"\nrouting_engine ftree\n", "\nallow_both_pkeys TRUE\n", "\nroot_guid_file -once\n", "\nlog_file -lmc\n", "\nsweep_interval 7\n",
		"\nlog_flags 0x41\n")
	s.contains(s.run(weft, "sm", "-help"), "--maxsmps")
	if got, want := s.run(weft, "sm", "--version"), s.run(weft, "--version"); got != want {
		t.Errorf("version %q, want %q", got, want)
	}
}

func TestTheManagerOutlivesItsRecord(t *testing.T) {
	s := newSite(t)
	s.check(os.Mkdir(filepath.Join(s.dir, "records"), 0o700))
	m := s.start(weft, "sm", "--sim", "fat-tree:128", "--record", "records/events", "--record-limit", "1")
	m.awaitLog(up, 1)
	s.check(os.RemoveAll(filepath.Join(s.dir, "records")))
	for sweeps := 2; !strings.Contains(m.log(), "the record has ended"); sweeps++ {
		m.signal(syscall.SIGHUP)
		if m.awaitLog(up, sweeps); sweeps > 100 {
			t.Fatal("the record never filled")
		}
	}
	sweeps := strings.Count(m.log(), up)
	m.signal(syscall.SIGHUP)
	m.awaitLog(up, sweeps+1)
	m.stop()
}
