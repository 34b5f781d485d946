package fabric

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestRecordsOfTheFirstFormatReplay(t *testing.T) {
	s := newSite(t)
	for name, want := range map[string]string{"faults": "it stays as it is", "reload": "the link from", "standby": "no longer leads"} {
		file, err := os.Open(filepath.Join("testdata", name+"-1.events.gz"))
		s.check(err)
		unzipped, err := gzip.NewReader(file)
		s.check(err)
		record, err := io.ReadAll(unzipped)
		s.check(err)
		s.check(file.Close())
		s.write(name, string(record))
		s.contains(s.run(weft, "sm", "replay", name), want, up, "are the same as in the recorded run")
	}
}

func TestBackgroundReturnsOnceTheManagerHasStarted(t *testing.T) {
	s := newSite(t).withSim(tree)
	flags := []string{weft, "sm", "-B", "--pidfile", "pid", "-f", "log", "--api_socket", "api"}
	s.run(flags...)
	pid, err := strconv.Atoi(strings.TrimSpace(s.read("pid")))
	s.check(err)
	manager, err := os.FindProcess(pid)
	s.check(err)
	t.Cleanup(func() { _ = manager.Kill() })
	s.awaitUp()

	for want, more := range map[string][]string{"another subnet manager": nil, "absent: no such file": {"-P", "absent"}} {
		output, status := s.try(append(flags, more...)...)
		if s.contains(output, want); status != 1 || s.read("pid") != strconv.Itoa(pid)+"\n" {
			t.Errorf("status %d, and the file holds %q", status, s.read("pid"))
		}
	}
	s.check(manager.Signal(syscall.SIGTERM))
	s.await("the end", func() bool { return s.read("pid") == "" && strings.Contains(s.read("log"), "stopped") })
}

func TestTheLaterWordOnAPartitionWins(t *testing.T) {
	s := newSite(t).needs("smpquery").withSim(tree)
	s.write("p", "a=0x10: ALL=full;\nb=0x20: ALL=full;\n")
	start := func() *manager {
		m := s.start(weft, "sm", "-P", "p", "--api_socket", "api", "--record", "events", "--log_format", "json")
		m.awaitLog(up, 1)
		return m
	}
	operate := func(args ...string) (string, int) {
		return s.outside().try(append(append([]string{weft, "sm"}, args...), "--api", "api")...)
	}
	holds := func(keys string) {
		t.Helper()
		table := s.run("smpquery", "-D", "pkeys", "0,1,2")
		for key := range strings.FieldsSeq("0x8010 0x0010 0x8020 0xfffe") {
			if strings.Contains(table, key) != strings.Contains(keys, key) {
				t.Fatalf("want %s:\n%s", keys, table)
			}
		}
	}
	m := start()
	operate("partitions", "set", "a: ALL=limited;")
	operate("partitions", "delete", "b")
	operate("partitions", "set", "c: ALL=full;")
	operate("drain", "S1/5")
	holds("0x0010 0xfffe")
	m.stop()
	s.contains(s.outside().run(weft, "sm", "replay", "events"), "are the same")

	s.fault("reboot", "H1")
	m = start()
	holds("0x0010 0xfffe")
	output, _ := operate("status")
	s.contains(output, `"S1"[5]`)
	s.write("p", "a=0x10: ALL=full; # as before\nb=0x20: ALL_CAS=full;\n")
	operate("reload")
	holds("0x0010 0x8020 0xfffe")

	// What cannot be stored is not done.
	s.check(os.Remove(filepath.Join(s.dir, "weft-state.json")))
	s.check(os.Mkdir(filepath.Join(s.dir, "weft-state.json"), 0o700))
	output, _ = operate("partitions", "delete", "c")
	s.contains(output, "nothing was changed")
	holds("0x0010 0x8020 0xfffe")

	events := map[any]bool{}
	for line := range strings.Lines(m.log()) {
		if entry := map[string]any{}; line[0] == '{' {
			s.check(json.Unmarshal([]byte(line), &entry))
			events[entry["event"]] = true
		}
	}
	if s.contains(m.log(), "changed for P_Key 0x0020"); !events["subnet_up"] || !events["reload"] || !events["role"] {
		t.Errorf("the log has the events %v", events)
	}
}

func TestAFloodOfTrapsHoldsUpNoRepair(t *testing.T) {
	s := newSite(t).withSim(tree)
	m := s.start(weft, "sm", "--api_socket", "api")
	m.awaitLog(up, 1)
	s.fault("trap", "H5/1", "144", "20000")
	m.awaitLog(`"H5"[1] sends more than 50 traps a second`, 1)
	s.fault("unplug", "S1/5")
	s.awaitUp()
	if metrics := s.metrics("api"); s.metric(metrics, "weft_sm_traps_over_limit_total") == 0 || s.metric(metrics, "weft_sm_sweeps_total") > 100 {
		t.Errorf("metrics:\n%s", metrics)
	}
}
