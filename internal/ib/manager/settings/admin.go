package settings

func (s *Settings) adminTable() []setting {
	a := &s.Admin
	return []setting{
		{"sa_key", "", "0x1", "key of trusted queries, in hex", hex(&a.Key)},
		{"prefix_routes_file", "prefix_routes_file", DefaultRouters, "`file` of the routers to other subnets", text(&s.RouterFile)},
		{"disable_multicast", "", "FALSE", "keep no multicast groups", truth(&a.NoMulticast)},
		{"consolidate_ipv6_snm_req", "consolidate_ipv6_snm_req", "FALSE", "give a partition's IPv6 solicited-node groups one multicast LID", truth(&a.ShareSolicited)},
		{"mcgroup_join_validation", "", "TRUE", "refuse a join that disagrees with its group", truth(&a.CheckJoins)},
		{"ipoib_mcgroup_creation_validation", "", "TRUE", "refuse an IP group that disagrees with its broadcast group", truth(&a.CheckIPGroups)},
		{"use_original_extended_sa_rates_only", "", "FALSE", "name no rate newer than EDR's, for old drivers", truth(&a.OldRates)},
		{"sm_assigned_guid", "", "0x00", "the fourth byte of assigned alias GUIDs", number(&a.AssignedGUIDTag, 0, 0xFF)},
	}
}
