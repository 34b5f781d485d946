package settings

import (
	"strconv"
	"strings"
)

// stock lists the other settings of OpenSM 3.3, with their defaults (none means
// "(null)", and a comma a space). A file that OpenSM generated repeats them all,
// and they ask for nothing until they are changed.
const stock = `
lmc_esp0=FALSE
force_link_speed=15 force_link_speed_ext=31 force_link_width=255 fdr10=1 use_mfttop=TRUE
keep_pkey_indexes=TRUE port_profile_switch_nodes=FALSE port_prof_ignore_file
hop_weights_file port_search_ordering_file avoid_throttled_links=FALSE connect_roots=FALSE
use_ucast_cache=FALSE lid_matrix_dump_file cn_guid_file io_guid_file quasi_ftree_indexing=FALSE
max_reverse_hops=0 ids_guid_file guid_routing_order_file
port_shifting=FALSE scatter_ports=0
guid_routing_order_no_scatter=FALSE sa_db_file sa_db_dump=FALSE
ignore_other_sm=FALSE honor_guid2lid_file=FALSE max_wire_smps2=4 max_smps_timeout=600000
long_transaction_timeout=500 max_msg_fifo_timeout=10000 single_thread=FALSE
babbling_port_policy=FALSE drop_event_subscriptions=FALSE
fsync_high_avail_files=TRUE perfmgr_redir=TRUE
perfmgr_rm_nodes=TRUE perfmgr_log_errors=TRUE
perfmgr_query_cpi=TRUE perfmgr_xmit_wait_log=FALSE perfmgr_xmit_wait_threshold=65535 event_db_dump_file
event_plugin_name event_plugin_options force_log_flush=FALSE log_max_size=0
per_module_logging_file=/etc/opensm/per-module-logging.conf enable_quirks=FALSE
exit_on_fatal=TRUE console=off console_port=10000
suppress_sl2vl_mad_status_errors=FALSE
congestion_control=FALSE cc_key=0 cc_max_outstanding_mads=500 cc_sw_cong_setting_control_map=0
cc_sw_cong_setting_victim_mask=0 cc_sw_cong_setting_credit_mask=0 cc_sw_cong_setting_threshold=0
cc_sw_cong_setting_packet_size=0 cc_sw_cong_setting_credit_starvation_threshold=0
cc_sw_cong_setting_credit_starvation_return_delay=0:0 cc_sw_cong_setting_marking_rate=0
cc_ca_cong_setting_port_control=0 cc_ca_cong_setting_control_map=0 cc_ca_cong_setting_ccti_timer=0,0
cc_ca_cong_setting_ccti_increase=0,0 cc_ca_cong_setting_trigger_threshold=0,0 cc_ca_cong_setting_ccti_min=0,0
cc_cct log_prefix`

// stockValues returns the defaults by name.
func stockValues() map[string]string {
	values := map[string]string{}
	for item := range strings.FieldsSeq(stock) {
		name, value, found := strings.Cut(item, "=")
		if values[name] = strings.ReplaceAll(value, ",", " "); !found {
			values[name] = null
		}
	}
	return values
}

func sameValue(a, b string) bool {
	x, badA := strconv.ParseUint(a, 0, 64)
	y, badB := strconv.ParseUint(b, 0, 64)
	return strings.EqualFold(strings.Replace(a, "/etc/rdma/", "/etc/opensm/", 1), b) || badA == nil && badB == nil && x == y
}

// OpenSM's other flags, with and without a value. They are accepted, so that an
// existing command line starts, and reported.
const (
	unusedValueFlags = `lid_matrix_file,M sadb_file,S cn_guid_file,u
io_guid_file,G scatter-ports max_reverse_hops,H ids_guid_file,m guid_routing_order_file,X console,q
console-port,C ignore_guids,i hop_weights_file,w port_search_ordering_file,O dimn_ports_file log_limit,L
cc_key log_prefix debug,d`

	unusedSwitches = `connect_roots,z ucast_cache,A port-shifting honor_guid2lid,x
congestion_control stay_on_fatal,y guid_routing_order_no_scatter`
)
