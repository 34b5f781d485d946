package settings

import (
	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/plan/qos"
)

const engineNames = "auto, minhop, updn, dnup, ftree, dor, sssp, dfsssp, nue, lash, torus-2QoS, file"

// routingTable has the settings for routes and lanes, which SIGHUP applies.
func (s *Settings) routingTable() []setting {
	var always bool
	table := []setting{
		{"routing_engine", "routing_engine,R", null, "`engines` to try in turn: " + engineNames, text(&s.Engines)},
		{"root_guid_file", "root_guid_file,a", null, "`file` of root GUIDs for updn and ftree", text(&s.RootFile)},
		{"lfts_file", "lfts_file,U", null, "`file` of tables for the file engine", text(&s.LFTFile)},
		{"torus_config", "torus_config", DefaultTorus, "`file` that describes the torus to torus-2QoS", text(&s.TorusFile)},
		{"nue_max_num_vls", "nue_max_num_vls", "1", "most `lanes` for nue; 0 for all", number(&s.NueLanes, 0, mad.ManagementLane)},
		{"lash_start_vl", "lash_start_vl", "0", "first `lane` for lash", number(&s.FirstLane, 0, mad.ManagementLane-1)},
		{"do_mesh_analysis", "do_mesh_analysis", "FALSE", "accepted: lash always looks for a mesh", truth(&always)},
		{"nue_include_switches", "", "FALSE", "accepted: routes to switches are always free of credit loops", truth(&always)},
		{"use_optimized_slvl", "", "FALSE", "accepted: a switch that offers it is always sent one map for all its inputs", truth(&always)},
		{"qos", "qos,Q", "FALSE", "write lane maps and arbitration tables, and apply the QoS policy", truth(&s.QoS)},
		{"qos_policy_file", "qos_policy_file,Y", DefaultQoSPolicy, "QoS policy `file`", text(&s.QoSFile)},
	}
	for _, name := range qos.Names() {
		check := func(value string) error { return new(qos.Settings).Set(name, value) }
		table = append(table, setting{name, "", new(qos.Settings).Get(name), qos.Help(name), check})
	}
	return table
}

// qosValues returns the settings of package qos that are not at their defaults.
func (s *Settings) qosValues() map[string]string {
	values := map[string]string{}
	for _, name := range qos.Names() {
		if s.values[name] != new(qos.Settings).Get(name) {
			values[name] = s.values[name]
		}
	}
	return values
}
