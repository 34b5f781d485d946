package settings

import (
	"math"
	"time"

	"github.com/weft/weft/internal/ib/conf"
	"github.com/weft/weft/internal/ib/manager/api"
	"github.com/weft/weft/internal/ib/manager/perf"
	"github.com/weft/weft/internal/ib/names"
)

// Monitoring is the settings of the port counters and the API.
type Monitoring struct {
	ReadCounters             bool
	Counters                 perf.Options
	ThresholdFile, NamesFile string
	API                      api.Config
}

// legendTable lists the files of a Legend, which a reload reads again.
func (s *Settings) legendTable() []setting {
	return []setting{
		{"node_name_map_name", "node_name_map_name", null, "`file` of names by node GUID, as for ibnetdiscover", text(&s.NamesFile)},
		{"perfmgr_thresholds_file", "perfmgr_thresholds_file", null, "`file` of errors allowed in an hour, such as SymbolErrorCounter=10", text(&s.ThresholdFile)},
	}
}

func (s *Settings) monitoringTable() []setting {
	return append(s.legendTable(), []setting{
		{"perfmgr", "perfmgr", "TRUE", "read the ports' counters at intervals, unless set to false", truth(&s.ReadCounters)},
		{"perfmgr_sweep_time_s", "perfmgr_sweep_time_s", "60", "`seconds` between readings of the counters", duration(&s.Counters.Interval, time.Second, 1)},
		{"perfmgr_max_outstanding_queries", "", "32", "most nodes that are asked for counters at a time, up to 64", number(&s.Counters.Window, 1, math.MaxInt32)},
		{"perfmgr_ignore_cas", "", "FALSE", "read the counters of switches only", truth(&s.Counters.SkipHosts)},
		{"api_socket", "api_socket", null, "`path` of the API's Unix socket, or off (default: in /run/weft)", text(&s.API.Socket)},
		{"api_listen", "api_listen", null, "TCP `address` for the API and metrics, such as 127.0.0.1:9315", text(&s.API.Listen)},
		{"api_hosts", "api_hosts", null, "host `names`, between commas, by which that address may be asked", text(&s.API.Hosts)},
		{"api_token_file", "api_token_file", null, "`file` with the token that allows changes over TCP", text(&s.API.TokenFile)},
		{"api_cert_file", "", null, "certificate, in PEM, with which the API speaks TLS on TCP", text(&s.API.CertFile)},
		{"api_key_file", "", null, "its private key", text(&s.API.KeyFile)},
	}...)
}

// Legend is what counters are judged by, and what nodes are called.
type Legend struct {
	Names      names.Map
	Thresholds perf.Thresholds
}

// Legend reads the files that the settings name.
func (m *Monitoring) Legend() (*Legend, error) {
	legend := new(Legend)
	var err error
	if legend.Names, err = parseFile(m.NamesFile, names.Parse); err == nil {
		legend.Thresholds, err = parseFile(m.ThresholdFile, perf.ParseThresholds)
	}
	return legend, err
}

// parseFile takes no file for an empty one.
func parseFile[T any](path string, parse func(file, text string) (T, error)) (parsed T, err error) {
	var content string
	if path != "" {
		if content, err = conf.Read(path); err != nil {
			return parsed, err
		}
	}
	return parse(path, content)
}
