package api

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

var cableLabels = []string{"guid", "node", "port", "peer_guid", "peer_node", "peer_port"}

// cableValues returns the values of cableLabels. Those of the peer are empty while the link is down.
func cableValues(from Port, to *Port) []string {
	values := make([]string, 0, len(cableLabels)+2)
	for _, p := range []*Port{&from, to} {
		if p == nil {
			return append(values, "", "", "")
		}
		values = append(values, p.GUID.String(), strings.ToValidUTF8(p.Node, "?"), strconv.Itoa(int(p.Port)))
	}
	return values
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// managerMetrics serves what stays small on any fabric.
func managerMetrics(s *State) http.HandlerFunc {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), stateCollector{s})
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP
}

type stateCollector struct{ *State }

// Describe describes nothing, as the metrics depend on the state.
func (stateCollector) Describe(chan<- *prometheus.Desc) {}

func (s stateCollector) Collect(out chan<- prometheus.Metric) {
	family := func(kind prometheus.ValueType, name, help string, labels ...string) func(float64, ...string) {
		desc := prometheus.NewDesc("weft_sm_"+name, help, labels, nil)
		return func(value float64, labels ...string) {
			out <- prometheus.MustNewConstMetric(desc, kind, value, labels...)
		}
	}
	gauge := func(name, help string, labels ...string) func(float64, ...string) {
		return family(prometheus.GaugeValue, name, help, labels...)
	}
	status := s.status()
	gauge("info", "The release and the local port.", "version", "port_guid")(1, s.Version, status.GUID.String())
	role := gauge("role", "1 for the manager's present role.", "role")
	for state, name := range roles {
		role(truth(state == s.Role), name)
	}
	gauge("subnet_up", "1 while this manager is master of a subnet that is up.")(truth(status.Subnet != nil && s.Trouble == ""))
	gauge("drained", "Ports and switches that are drained.")(float64(len(s.Drains)))
	for _, count := range s.Counts {
		if count.Gauge {
			gauge(count.Name, count.Help)(float64(count.Value))
		} else {
			family(prometheus.CounterValue, count.Name+"_total", count.Help)(float64(count.Value))
		}
	}
	if sum := status.Subnet; sum != nil {
		nodes := gauge("nodes", "Nodes in the subnet.", "kind")
		for kind, count := range map[topo.Kind]int{topo.Switch: sum.Switches, topo.Adapter: sum.Adapters, topo.Router: sum.Routers} {
			nodes(float64(count), kinds[kind])
		}
		gauge("links", "Links in the subnet.")(float64(sum.Links))
		gauge("left_out", "Links and nodes that do not work, and are left out.")(float64(len(sum.Problems)))
		gauge("routing_info", "The engine in charge.", "engine")(1, sum.Engine)
		unknown := 0.0
		for _, m := range sum.Managers {
			unknown += truth(m.Unknown)
		}
		gauge("other_managers", "Other subnet managers that answer.")(float64(len(sum.Managers)))
		gauge("unknown_managers", "Other subnet managers that lack the SM_Key.")(unknown)
	}
	report := s.Counters
	if report == nil {
		return
	}
	alarm := gauge("port_alarm", "1 for a counter that has passed its threshold within the last hour.", append(cableLabels[:6:6], "counter", "bad_cable")...)
	for _, a := range status.Alarms {
		alarm(1, append(cableValues(a.Port, &a.Peer), a.Counter, strconv.FormatBool(a.BadCable))...)
	}
	gauge("port_alarms", "Counters that have passed their threshold within the last hour.")(float64(len(status.Alarms)))
	gauge("counters_unread", "Switches and host ports that did not give all their counters in the last pass.")(float64(len(report.Unread)))
	gauge("counters_pass_duration_seconds", "How long the last pass over the counters took.")((report.Ended - report.Began).Seconds())
	gauge("counters_pass_timestamp_seconds", "When it ended.")(float64(s.Started.Add(report.Ended).UnixMilli()) / 1000)
}

// portFamilies names the metric of each counter.
var portFamilies = [mad.NumCounters]string{
	mad.SymbolErrors: "symbol_errors", mad.LinkRecoveries: "link_recoveries", mad.LinkDowned: "link_downs",
	mad.RcvErrors: "receive_errors", mad.RcvRemotePhysicalErrors: "receive_remote_physical_errors",
	mad.RcvSwitchRelayErrors: "receive_switch_relay_errors", mad.XmitDiscards: "transmit_discards",
	mad.XmitConstraintErrors: "transmit_constraint_errors", mad.RcvConstraintErrors: "receive_constraint_errors",
	mad.LinkIntegrityErrors: "link_integrity_errors", mad.BufferOverruns: "buffer_overruns", mad.VL15Dropped: "vl15_drops",
	mad.XmitWait: "transmit_wait_ticks", mad.XmitData: "transmit_bytes", mad.RcvData: "receive_bytes",
	mad.XmitPackets: "transmit_packets", mad.RcvPackets: "receive_packets",
}

// portMetrics serves every counter of every port. That can be a million series,
// too many to gather, so one set of them is refilled for each counter. Names are
// in weft_port_info alone, so that a new name does not begin new series.
func portMetrics(s *State) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		format := expfmt.Negotiate(r.Header)
		if w.Header().Set("Content-Type", string(format)); s.Counters == nil {
			return
		}
		report, encoder := s.Counters, expfmt.NewEncoder(abortOnError{w}, format)
		encode := func(name, help string, kind dto.MetricType, metrics []*dto.Metric) {
			if len(metrics) > 0 {
				_ = encoder.Encode(&dto.MetricFamily{Name: &name, Help: &help, Type: &kind, Metric: metrics}) // the family is valid
			}
		}
		var ports []int
		var info, series, some []*dto.Metric
		one := &dto.Gauge{Value: new(1.0)}
		for id := range report.Ports {
			if report.Ports[id].Has == 0 {
				continue
			}
			link, labels := s.link(report.Fabric, topo.PortID(id)), make([]*dto.LabelPair, len(cableLabels))
			for i, value := range cableValues(link.From, link.To) {
				labels[i] = &dto.LabelPair{Name: &cableLabels[i], Value: &value}
			}
			ports, info = append(ports, id), append(info, &dto.Metric{Label: labels, Gauge: one})
			series = append(series, &dto.Metric{Label: []*dto.LabelPair{labels[0], labels[2]}, Counter: &dto.Counter{Value: new(float64)}})
		}
		encode("weft_port_info", "The names of a port and of the far end of its cable.", dto.MetricType_GAUGE, info)
		for c := range mad.NumCounters {
			some = some[:0]
			for i, id := range ports {
				if p := &report.Ports[id]; p.Has.Has(c) {
					if *series[i].Counter.Value = float64(p.Total(c)); c == mad.XmitData || c == mad.RcvData {
						*series[i].Counter.Value *= 4 // words
					}
					some = append(some, series[i])
				}
			}
			encode("weft_port_"+portFamilies[c]+"_total", "From "+c.String()+".", dto.MetricType_COUNTER, some)
		}
	}
}
