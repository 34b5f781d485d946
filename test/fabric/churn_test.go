package fabric

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"
)

var churnTime = flag.Duration("churn", 0, "how long to churn a running manager, such as 1h")

// metrics returns what a manager's API socket serves to Prometheus.
func (s *site) metrics(socket string) string {
	s.t.Helper()
	client := http.Client{Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", filepath.Join(s.dir, socket))
		},
	}}
	response, err := client.Get("http://localhost/metrics")
	s.check(err)
	text, err := io.ReadAll(response.Body)
	s.check(err)
	s.check(response.Body.Close())
	return string(text)
}

func (s *site) metric(metrics, name string) float64 {
	s.t.Helper()
	found := regexp.MustCompile(`(?m)^` + name + ` (\S+)`).FindStringSubmatch(metrics)
	if found == nil {
		s.t.Fatalf("no metric %s", name)
	}
	value, err := strconv.ParseFloat(found[1], 64)
	s.check(err)
	return value
}

// churner does what a busy site does to its manager. Each change is undone a few
// changes later, so that the fabric stays alike and only history piles up.
type churner struct {
	*site
	rng     *rand.Rand
	manager *manager
	rival   *manager
	serial  int
	undo    []func()
}

const churnLeaves, churnHosts = 16, 288 // of a fat tree of radix 36

func (c *churner) host() string { return fmt.Sprint("H", 2+c.rng.IntN(churnHosts-2)) }

func (c *churner) uplink() string {
	return fmt.Sprintf("S%d/%d", c.rng.IntN(churnLeaves), 19+c.rng.IntN(18))
}

// operate may be refused, as when the manager has just handed over.
func (c *churner) operate(args ...string) {
	c.outside().try(slices.Concat([]string{weft, "sm"}, args, []string{"--api", "api"})...)
}

func (c *churner) change() {
	later := func(undo func()) { c.undo = append(c.undo, undo) }
	c.serial++
	switch kind, n := c.rng.IntN(100), c.serial; {
	case kind < 20:
		port := []string{c.uplink(), c.host() + "/1"}[kind%2]
		c.outside().try(weft, "sim", "fault", "unplug", port)
		later(func() { c.outside().try(weft, "sim", "fault", "plug", port) })
	case kind < 35:
		c.fault("reboot", c.host())
	case kind < 38:
		c.fault("reboot", fmt.Sprint("S", 1+c.rng.IntN(c.fabric.Switches-1)))
	case kind < 48:
		host := c.host()
		c.fault("rename", host, fmt.Sprint(host, " boot ", n))
	case kind < 78:
		host := 2 + n%(churnHosts-2) // a service outlives its host's restart, so each has always the same
		c.on(fmt.Sprint("H", host)).try(c.client("register", fmt.Sprint(host))...)
	case kind < 82:
		c.fault("trap", c.host()+"/1", []string{"129", "144", "256", "257"}[kind%4], fmt.Sprint(1+c.rng.IntN(200)))
	case kind < 86:
		c.fault("count", c.uplink(), "SymbolErrorCounter", "500")
	case kind < 91:
		c.operate("partitions", "set", fmt.Sprintf("p%d, ipoib: ALL_CAS=full;", n))
		later(func() { c.operate("partitions", "delete", fmt.Sprint("p", n)) })
	case kind < 96:
		port := c.uplink()
		c.operate("drain", port)
		later(func() { c.operate("undrain", port) })
	case kind < 97:
		c.operate("reroute")
	case kind < 98:
		c.manager.signal(syscall.SIGHUP)
	case c.rival == nil:
		c.rival = c.on("H1").start(weft, "sm", "-F", "conf", "-Q", "-p", fmt.Sprint(kind%2*9), "--api_socket", "off", "--state_file", "rival-state")
		later(func() { c.rival.kill(); c.rival = nil })
	}
	c.mend(3)
}

func (c *churner) mend(keep int) {
	for ; len(c.undo) > keep; c.undo = c.undo[1:] {
		c.undo[0]()
	}
}

func TestChurnLeavesMemoryFlat(t *testing.T) {
	if *churnTime == 0 {
		t.Skip("needs -churn")
	}
	s := newSite(t)
	s.extra = *churnTime
	s.withSim(fmt.Sprintf("fat-tree:%d,radix=36,levels=2", churnHosts))
	s.write("conf", "m_key 0x1234567\nm_key_protection_level 1\nsm_key 0x89abcde\nperfmgr_sweep_time_s 20\n")
	c := &churner{site: s, rng: rand.New(rand.NewPCG(1, 2))}
	c.manager = s.start(weft, "sm", "-F", "conf", "-p", "5", "-Q", "--api_socket", "api", "--record", "events", "--record-limit", "64")
	s.awaitUp()

	// The heap's goal is in proportion to what the last collection found alive.
	gauges := []string{"go_memstats_next_gc_bytes", "process_resident_memory_bytes", "go_goroutines", "process_open_fds"}
	const parts = 6
	var medians [parts][]float64
	for part := range medians {
		samples := make([][]float64, len(gauges))
		for end := time.Now().Add(*churnTime / parts); time.Now().Before(end); {
			for range 10 {
				c.change()
				time.Sleep(600 * time.Millisecond)
			}
			metrics := s.metrics("api")
			for i, name := range gauges {
				samples[i] = append(samples[i], s.metric(metrics, name))
			}
		}
		for _, values := range samples {
			medians[part] = append(medians[part], slices.Sorted(slices.Values(values))[len(values)/2])
		}
		t.Logf("after %d changes: %v = %.0f", c.serial, gauges, medians[part])
	}
	for i, name := range gauges {
		// The first part fills the tables of groups and services.
		if early, late := medians[1][i], medians[parts-1][i]; late > early*1.1 {
			t.Errorf("%s grew from %.0f to %.0f", name, early, late)
		}
	}
	c.mend(0)
	s.outside().run(weft, "sim", "check", "--wait", "100s")
	metrics := s.metrics("api")
	t.Logf("%.0f sweeps, %.0f packets, %.0f requests to the administrator", s.metric(metrics, "weft_sm_sweeps_total"),
		s.metric(metrics, "weft_sm_packets_sent_total"), s.metric(metrics, "weft_sm_sa_requests_total"))
	c.manager.stop()
	s.contains(s.outside().run(weft, "sm", "replay", "events"), "are the same")
}
