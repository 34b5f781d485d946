package api

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/perf"
	"github.com/weft/weft/internal/ib/tools/report"
	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/tools/survey/check"
	"github.com/weft/weft/internal/ib/topo"
)

func (s *State) network() *survey.Network {
	snapshot := s.Snapshot
	n := survey.New(s.Names.Apply(snapshot.Fabric).WithNamesakes(), snapshot.LIDs, snapshot.Plan.Routing)
	n.Name, n.Origin = "Subnet of "+n.Fabric.NodeName(n.Fabric.Ports[snapshot.Self].Node), "in force, by "+snapshot.Plan.Engine
	n.Engine, n.Drained = snapshot.Plan.Engine, snapshot.Drained
	return n
}

func snapshotFile(r *request) (any, error) {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = r.network().WriteSnapshot(w) // fails only if the caller has gone
	}), nil
}

// livePage is the fabric's page. It is made only when somebody asks, and once for each state of the fabric,
// so that no number of readers costs the manager more than one.
type livePage struct {
	mu    sync.Mutex
	shown State

	fabric  *topo.Fabric // with the map's names
	drawing *report.Drawing
	verdict *check.Report
	load    report.Layer
	earlier *perf.Report // the last reading before shown's that a reader saw

	packed []byte
	stamp  string
}

func (p *livePage) current(s State) (drawing *report.Drawing, packed []byte, stamp string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	old, now := p.shown.Snapshot, s.Snapshot
	redraw := old == nil || old.Fabric != now.Fabric || old.Plan != now.Plan || old.LIDs != now.LIDs ||
		!slices.Equal(old.Drained, now.Drained) || !maps.Equal(p.shown.Names, s.Names)
	if redraw {
		n := s.network()
		p.fabric, p.drawing, p.verdict = n.Fabric, report.Draw(n), check.Run(n, check.Options{})
		p.load = report.LoadLayer(n, p.verdict.Load, "all-to-all", p.verdict.Balance.Bound)
	}
	if redraw || p.shown.Counters != s.Counters || !slices.Equal(old.Problems, now.Problems) {
		if p.shown.Counters != s.Counters {
			p.earlier = p.shown.Counters
		}
		layers, findings := []report.Layer{p.load}, slices.Clone(p.verdict.Findings)
		if counters, err := s.counters(""); err == nil {
			errors, alarms := counters.Overlay(p.fabric)
			layers, findings = slices.Concat(layers, []report.Layer{errors}, trafficLayers(p.fabric, p.earlier, s.Counters)), append(findings, alarms...)
		}
		for _, problem := range now.Problems {
			findings = append(findings, check.Finding{Severity: check.Error, Kind: "left-out", Text: problem})
		}
		p.stamp = rand.Text()
		if p.packed, err = p.drawing.Pack(layers, findings, p.stamp); err != nil {
			p.shown = State{}
			return nil, nil, "", err
		}
	}
	p.shown = s
	return p.drawing, p.packed, p.stamp, nil
}

func (p *livePage) html(r *request) (any, error) {
	drawing, packed, _, err := p.current(r.State)
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Cache-Control", "no-store")
		_ = drawing.Write(w, packed) // fails only if the caller has gone
	}), err
}

func (p *livePage) data(r *request) (any, error) {
	_, packed, stamp, err := p.current(r.State)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("have") == stamp {
			w.WriteHeader(http.StatusNoContent)
			return
		}
		w.Header().Set("Content-Type", "application/gzip")
		_, _ = w.Write(packed)
	}), err
}

// portIn finds a port in a fabric that may be newer than the one in which it was read.
func portIn(f *topo.Fabric, guid uint64, number uint8) topo.PortID {
	if node := f.Find(guid); node != topo.NoNode {
		return f.Port(node, number)
	}
	return topo.NoPort
}

// Overlay returns the errors of all ports as a layer of a fabric's page, and the alarms as findings.
func (c *Counters) Overlay(f *topo.Fabric) (report.Layer, []check.Finding) {
	errors := make([]float64, len(f.Ports))
	for _, port := range c.Ports {
		if p := portIn(f, uint64(port.From.GUID), port.From.Port); p != topo.NoPort {
			for _, count := range port.Values {
				errors[p] += float64(count)
			}
		}
	}
	var findings []check.Finding
	for _, alarm := range c.Alarms {
		found := check.Finding{Severity: check.Warning, Kind: "port-errors", Text: alarm.Text}
		if alarm.BadCable {
			found.Kind = "bad-cable"
		}
		if p := portIn(f, uint64(alarm.Port.GUID), alarm.Port.Port); p != topo.NoPort {
			found.Ports = []topo.PortID{p}
		}
		findings = append(findings, found)
	}
	caption := "the sum of each port's error counters at " + c.Read.Format("15:04:05 MST")
	return report.CounterLayer("Errors", caption, "Most errors", errors), findings
}

// trafficLayers shows what the ports sent between two readings, and how long they waited to.
func trafficLayers(f *topo.Fabric, earlier, later *perf.Report) []report.Layer {
	if earlier == nil || later.Ended <= earlier.Ended {
		return nil
	}
	interval := later.Ended - earlier.Ended
	rates := func(c mad.Counter, scale float64) []float64 {
		values := make([]float64, len(f.Ports))
		for p, port := range f.Ports {
			guid := f.Nodes[port.Node].GUID
			a, b := portIn(earlier.Fabric, guid, port.Num), portIn(later.Fabric, guid, port.Num)
			if a != topo.NoPort && b != topo.NoPort && earlier.Ports[a].Has.Has(c) {
				before, after := earlier.Ports[a].Total(c), later.Ports[b].Total(c)
				values[p] = scale * float64(after-min(before, after)) / interval.Seconds()
			}
		}
		return values
	}
	const gigabitsInWord = 32e-9
	over := fmt.Sprintf(", on average over %v", interval.Round(time.Second))
	sent := report.Layer{Name: "Traffic", Caption: "data sent" + over, Ranking: "Most traffic", Unit: " Gb/s", Values: rates(mad.XmitData, gigabitsInWord)}
	sent.Top = max(slices.Max(sent.Values), 1)
	return []report.Layer{sent, report.CounterLayer("Waiting", "ticks of PortXmitWait a second"+over, "Most congested", rates(mad.XmitWait, 1))}
}
