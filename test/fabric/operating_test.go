package fabric

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/weft/weft/internal/ib/manager/api"
)

// operate runs a command of weft sm that must succeed.
func (s *site) operate(args ...string) string {
	s.t.Helper()
	return s.run(append([]string{weft, "sm"}, args...)...)
}

// refuses runs one that must fail for a cause.
func (s *site) refuses(cause string, args ...string) {
	s.t.Helper()
	if output, status := s.try(append([]string{weft, "sm"}, args...)...); status != 1 || !strings.Contains(output, cause) {
		s.t.Errorf("%q: status %d, and not %q but: %s", args, status, cause, output)
	}
}

func (s *site) writeSecret(name, text string) {
	s.check(os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
}

func TestAnOperatorFindsAndDrainsABadCable(t *testing.T) {
	s := newSite(t).withSim("fat-tree:8,radix=4")
	s.refuses("no manager of this user listens", "status")
	s.write("names", "\ufeff0x0002000000000001 \"leaf one\"\r\n0x0002000000000004 \"spine A\"\r\n")
	s.write("limits", "PortRcvErrors=50\n")
	m := s.start(weft, "sm", "--node_name_map_name", "names", "--perfmgr_thresholds_file", "limits", "--perfmgr_sweep_time_s", "1")
	m.awaitLog("SUBNET UP", 1)
	s.contains(s.operate("status"), `MASTER on "H0"[1]`, "6 switches, 8 adapters")

	// The stock tool follows the switches' own tables.
	var path api.Path
	s.check(json.Unmarshal([]byte(s.operate("path", "H2", "H7", "--json")), &path))
	traced := regexp.MustCompile(`(?m)^\[(\d+)\] -> .*\[(\d+)\] lid`).FindAllStringSubmatch(s.run("ibtracert", fmt.Sprint(path.FromLID), fmt.Sprint(path.ToLID)), -1)
	for i, hop := range path.Hops {
		if len(traced) != 4 || len(path.Hops) != 4 || traced[i][1] != fmt.Sprint(hop.From.Port) || traced[i][2] != fmt.Sprint(hop.To.Port) {
			t.Fatalf("the path is %+v, and ibtracert's %q", path, traced)
		}
	}
	s.refuses("no such node", "path", "H2", "H99")

	s.operate("counters", "--read")
	s.fault("count", "S1/3", "PortRcvErrors", "40")
	s.contains(s.operate("counters", "--read"), `"leaf one"[3] to "spine A"[2]`, "PortRcvErrors                 40")
	s.operate("status")
	s.fault("count", "S1/3", "PortRcvErrors", "40")
	const alarm = `bad cable between "leaf one"[3] (0x0002000000000001) and "spine A"[2] (0x0002000000000004): PortRcvErrors`
	m.awaitLog(alarm, 1)
	s.needsAttention(alarm)

	uses := func() bool { return strings.Contains(s.run("ibroute", "-D", "0,1,3,2"), " 003 ") }
	if s.contains(s.operate("drain", `"leaf one"[3]`), `"spine A"[2] carries no routes`); strings.Contains(s.operate("path", "H2", "H7"), `"leaf one"[3]`) || uses() {
		t.Error("the drained cable carries routes")
	}
	s.awaitUp()
	s.refuses("no other link", "drain", "S1/4")
	s.operate("undrain", "spine A/2")
	if s.operate("reroute"); !uses() {
		t.Error("the cable stays unused")
	}

	// A switch that is switched off can still be struck from the list.
	s.operate("drain", "spine A")
	for port := 1; port <= 4; port++ {
		s.fault("unplug", fmt.Sprint("S4/", port))
	}
	s.contains(s.operate("sweep"), "5 switches", `the switch "spine A"`)
	s.operate("undrain", "spine A")

	s.write("names", "0x0002000000000001 \"leaf uno\"\nspine\n")
	s.refuses("names:2", "reload")
	s.contains(s.operate("path", "H2", "H3"), "leaf one")
	s.write("names", "0x0002000000000001 \"leaf uno\"\n")
	s.write("limits", "PortRcvErrors=off\n")
	s.operate("reload")
	s.operate("counters", "--read")
	s.operate("status")
	s.contains(s.operate("path", "H2", "H3"), "leaf uno")
}

func TestAStandbyKeepsADrainForItsTurn(t *testing.T) {
	s := newSite(t).withSim("torus:3,hosts=1")
	first := s.start(weft, "sm", "-p", "1", "--api_socket", "off", "--state_file", "first.json")
	first.awaitLog("SUBNET UP", 1)
	second := s.on("H2").start(weft, "sm")
	second.awaitLog("standing by", 1)
	s.await("the role", func() bool { output, _ := s.try(weft, "sm", "status"); return strings.HasPrefix(output, "STANDBY") })
	s.refuses("not the master", "path", "H0", "H1")
	s.refuses("not the master", "counters", "--read")
	s.refuses("only by its GUID", "drain", "S0/2")
	s.contains(s.operate("drain", "0x0002000000000000/2"), "nothing changes until")
	slips := []string{"0x0002000000000000/1", "0x0002000000000000/200", "0x0001000000000002"}
	for _, slip := range slips {
		s.operate("drain", slip)
	}
	first.stop()
	second.awaitLog("SUBNET UP", 1)
	s.contains(s.operate("path", "H0", "H1"), "4 links")
	s.needsAttention(`"H0"[1], but it is STILL IN USE`)
	for _, slip := range slips {
		s.operate("undrain", slip)
	}
	s.operate("status")
}

// needsAttention checks that the status shows a cause, and fails for it.
func (s *site) needsAttention(cause string) {
	s.t.Helper()
	if output, status := s.try(weft, "sm", "status"); status != 2 || !strings.Contains(output, cause) {
		s.t.Errorf("status %d, and not %q but: %s", status, cause, output)
	}
}

func TestTheLastSpineIsNeverDrainedInSilence(t *testing.T) {
	s := newSite(t).withSim("fat-tree:8,radix=4")
	m := s.start(weft, "sm")
	m.awaitLog("SUBNET UP", 1)
	s.operate("drain", "S4")
	s.operate("status")
	s.refuses("no other link", "drain", "S5")
	s.fault("unplug", "S5/2")
	m.awaitLog("is drained, but no other link", 1)
	s.operate("sweep")
	s.needsAttention(`the switch "S4", but it is STILL IN USE`)
}

func TestAMasterThatIsCutOffSaysSo(t *testing.T) {
	s := newSite(t).withSim("torus:3,hosts=1")
	s.start(weft, "sm", "--api_socket", "api").awaitLog("SUBNET UP", 1)
	s.fault("unplug", "H0/1")
	s.refuses("is down", "sweep", "--api", "api")
	if output, status := s.try(weft, "sm", "status", "--api", "api"); status != 2 {
		t.Errorf("status %d: %s", status, output)
	}
	client, err := api.NewClient(filepath.Join(s.dir, "api"), "")
	s.check(err)
	metrics, err := client.Call(t.Context(), http.MethodGet, "/metrics", nil)
	s.check(err)
	s.contains(string(metrics), "weft_sm_subnet_up 0")
	s.refuses("the change stands", "partitions", "set", "a=0x10 : ALL;", "--api", "api")
}

func TestManagersOnOneHostKeepEachOthersState(t *testing.T) {
	s := newSite(t).withSim("torus:3,hosts=1")
	s.start(weft, "sm", "-p", "1", "--api_socket", "first", "--state_file", "state").awaitLog("SUBNET UP", 1)
	s.on("H2").start(weft, "sm", "--api_socket", "second", "--state_file", "state").awaitLog("standing by", 1)
	s.operate("partitions", "set", "one=0x10 : ALL;", "--api", "first")
	s.refuses("a state_file of its own", "partitions", "set", "two=0x11 : ALL;", "--api", "second")
	s.operate("partitions", "set", "one=0x10 : ALL;", "--api", "second")
	s.contains(s.read("state"), "one=0x10")
}

func TestCountersAreReadFromIbsimToo(t *testing.T) {
	s := newSite(t).withIbsim("torus:3,hosts=1")
	m := s.start(weft, "sm", "--api_socket", "api")
	m.awaitLog("SUBNET UP", 1)
	operator := s.outside()
	s.contains(operator.operate("counters", "--api", "api", "--read", "S1"), "PortXmitData")
	s.tell(`PerformanceSet "%s"[2] PortCounters.SymbolErrorCounter=60000`, s.id("S1"))
	s.await("the alarm", func() bool {
		return strings.Contains(operator.operate("counters", "--api", "api", "--read"), `bad cable between "S1"[2]`)
	})
	if output := operator.operate("counters", "--api", "api", "--read"); !strings.Contains(output, " 60000\n") || strings.Contains(output, "unread") {
		t.Errorf("after the counter was cleared: %s", output)
	}
}

func TestPartitionsChangeThroughTheAPIAndSurviveARestart(t *testing.T) {
	s := newSite(t).withSim("torus:3,hosts=1")
	s.write("partitions.conf", "Default=0x7fff : ALL=limited;\n")
	start := func() *manager {
		m := s.start(weft, "sm", "-P", "partitions.conf")
		m.awaitLog("SUBNET UP", 1)
		return m
	}
	m := start()
	s.contains(s.operate("path", "H1", "H2"), "They cannot talk")
	s.contains(s.operate("partitions", "set", "a/b=0x10 : 0x0001000000000003=full, 0x0001000000000005=limited;"), "1 full and 1 limited")
	s.contains(s.on("H1").run("smpquery", "-D", "pkeys", "0"), "0x7fff 0x8010")
	s.refuses("membership", "partitions", "set", "c=0x11 : ALL=most;")
	s.refuses("no such partition", "partitions", "delete", "c")
	s.refuses("no such partition", "partitions", "delete", "..")
	s.contains(s.operate("partitions", "set", "d\x1b[2J=0x12 : NONE;"), "\nd [2J=0x12")
	m.stop()
	start()
	s.contains(s.operate("path", "H1", "H2"), `They may talk in the partitions ["a/b"]`)
	s.operate("partitions", "delete", "a/b")
	s.contains(s.on("H1").run("smpquery", "-D", "pkeys", "0"), "0x7fff 0x0000")
}

var apiAddresses = regexp.MustCompile(`the API is at (\S+) and ([\d.:]+)`)

func TestTCPShowsNoKeyAndChangesNothingWithoutTheToken(t *testing.T) {
	const token, key, hostile = "0123456789-the-token", "5ec2e75ec2e7", "x\"} 1\n\x1b[2J<b>\\\xff"
	s := newSite(t).withSim("torus:3,hosts=1")
	s.fault("rename", "H1", hostile)
	s.writeSecret("token", token+"\r\n")
	s.writeSecret("wrong", token+"x")
	s.write("opensm.conf", fmt.Sprintf("m_key 0x%[1]s01\nsm_key 0x%[1]s02\nsa_key 0x%[1]s03\nlog_format json\nlog_flags 0xff\n", key))
	s.write("partitions.conf", "Default=0x7fff : ALL=full;\nhidden=0x1234 : ALL=full;\n")
	m := s.start(weft, "sm", "-F", "opensm.conf", "-P", "partitions.conf", "--api_listen", "127.0.0.1:0", "--api_token_file", "token")
	m.awaitLog("SUBNET UP", 1)
	m.awaitLog("the API is at", 1)
	addresses := apiAddresses.FindStringSubmatch(m.log())
	if info, err := os.Stat(addresses[1]); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the socket: %v, %v", info, err)
	}
	s.operate("counters", "--read")
	s.fault("count", "0x0001000000000003", "SymbolErrorCounter", "1000")
	everything := s.operate("counters", "--read") + s.operate("path", "H0", "0x0001000000000003")

	call := func(method, path string) (int, string) {
		request, err := http.NewRequestWithContext(t.Context(), method, "http://"+addresses[2]+path, strings.NewReader(`{"port": "S0/2"}`))
		s.check(err)
		response, err := http.DefaultClient.Do(request)
		s.check(err)
		body, err := io.ReadAll(response.Body)
		s.check(errors.Join(err, response.Body.Close()))
		return response.StatusCode, string(body)
	}
	for _, path := range []string{
		"/v1/status", "/v1/fabric", "/v1/topology", "/v1/routes", "/v1/path?from=H0&to=H2", "/v1/counters", "/v1/counters?port=S1", "/metrics", "/metrics/ports",
	} {
		status, body := call(http.MethodGet, path)
		if everything += body; status != http.StatusOK || strings.Contains(body, "hidden") {
			t.Errorf("%s: status %d: %s", path, status, body)
		}
		if strings.HasPrefix(path, "/metrics") {
			parser := expfmt.NewTextParser(model.LegacyValidation)
			families, err := parser.TextToMetricFamilies(strings.NewReader(body))
			s.check(err)
			s.contains(fmt.Sprint(families["weft_sm_port_alarm"], families["weft_port_info"]), `x\"} 1  [2J<b>\\`)
		}
	}
	s.contains(everything, `weft_port_symbol_errors_total{guid="0x0001000000000002",port="1"} 1000`, "weft_sm_subnet_up 1", `weft_sm_role{role="master"} 1`)
	for _, line := range []string{
		"GET /v1/partitions", "POST /v1/sweep", "POST /v1/reroute", "POST /v1/reload", "POST /v1/counters/read",
		"POST /v1/drain", "POST /v1/undrain", "PUT /v1/partitions", "DELETE /v1/partitions/hidden",
	} {
		method, path, _ := strings.Cut(line, " ")
		if status, body := call(method, path); status != http.StatusUnauthorized {
			t.Errorf("%s: status %d: %s", line, status, body)
		}
	}
	s.refuses("needs the token", "drain", "S0/2", "--api", addresses[2], "--token-file", "wrong")
	s.contains(s.operate("partitions", "--api", "http://"+addresses[2], "--token-file", "token"), "hidden")
	s.operate("drain", "S0/2", "--api", addresses[2], "--token-file", "token")
	m.awaitLog("has the token, and asks to drain", 1)
	m.stop()

	everything += m.log()
	for _, secret := range []string{key, fmt.Sprint(0x5ec2e75ec2e701)[:14], token, "\x1b", "\xff"} {
		if strings.Contains(everything, secret) {
			t.Errorf("%q is shown", secret)
		}
	}
	if _, err := os.Stat(addresses[1]); err == nil {
		t.Error("the socket is left behind")
	}
}

func TestABadAPISettingStopsTheStart(t *testing.T) {
	s := newSite(t)
	s.write("open", "0123456789abcdef")
	s.writeSecret("short", "secret")
	s.write("precious", "text")
	for cause, flags := range map[string]string{
		"chmod o=": "--api_listen 127.0.0.1:0 --api_token_file open", "at least 16": "--api_listen 127.0.0.1:0 --api_token_file short",
		"missing port": "--api_listen 127.0.0.1", "already in use": "--api_socket precious", "107 bytes": "--api_socket " + strings.Repeat("x", 200),
		"precious:1": "--perfmgr_thresholds_file precious",
	} {
		s.refuses(cause, strings.Fields("--sim torus:3 "+flags)...)
	}
	s.contains(s.read("precious"), "text")
}

func TestSystemdHearsOfReadinessAndOfAHang(t *testing.T) {
	const watchdog = 800 * time.Millisecond
	s := newSite(t).withSim("torus:3,hosts=1")
	name := fmt.Sprint("@weft-notify-", os.Getpid())
	systemd, err := net.ListenPacket("unixgram", name)
	s.check(err)
	t.Cleanup(func() { _ = systemd.Close() })
	hears := func(text string, within time.Duration) bool {
		s.check(systemd.SetReadDeadline(time.Now().Add(within)))
		for message := make([]byte, 4096); ; {
			if n, _, err := systemd.ReadFrom(message); err != nil || strings.HasPrefix(string(message[:n]), text) {
				return err == nil
			}
		}
	}
	log, logEnd, err := os.Pipe()
	s.check(err)
	t.Cleanup(func() { _, _ = log.Close(), logEnd.Close() })
	cmd := s.command(weft, "sm", "--daemon=false", "-f", "stdout")
	cmd.Stdout, cmd.Env = logEnd, append(cmd.Env, "NOTIFY_SOCKET="+name, fmt.Sprint("WATCHDOG_USEC=", watchdog.Microseconds()))
	s.check(cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	if !hears("STATUS=master of 3 switches", time.Minute) || !hears("READY=1", time.Minute) {
		t.Fatal("the manager never gets ready")
	}
	s.outside().run(weft, "sim", "check")

	s.fault("unplug", "H0/1")
	if s.refuses("is down", "sweep"); !hears("STATUS=the link of the local port", time.Minute) {
		t.Error("the manager does not say that it is cut off")
	}
	s.fault("plug", "H0/1")
	s.awaitUp()

	// A log that takes no more makes the manager hang at its next line.
	go func() { _, _ = logEnd.Write(make([]byte, 1<<20)) }()
	s.await("the watchdog to go hungry", func() bool {
		s.fault("reboot", "H2")
		return !hears("WATCHDOG=1", watchdog)
	})
	go func() { _, _ = io.Copy(io.Discard, log) }()
	if !hears("WATCHDOG=1", time.Minute) || cmd.Process.Signal(os.Interrupt) != nil || !hears("STOPPING=1", time.Minute) {
		t.Error("the manager does not come back, or stops without a word")
	}
}

func TestSystemdAcceptsTheUnit(t *testing.T) {
	s := newSite(t).needs("systemd-analyze")
	unit, err := os.ReadFile("../../packaging/weft-sm.service")
	s.check(err)
	s.write("weft-sm.service", strings.ReplaceAll(string(unit), "=weft sm", "="+weft+" sm"))
	if output, status := s.try("systemd-analyze", "verify", "./weft-sm.service"); status != 0 || strings.Contains(output, "weft-sm") {
		t.Errorf("status %d: %s", status, output)
	}
}
