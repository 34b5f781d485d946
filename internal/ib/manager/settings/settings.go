// Package settings declares the subnet manager's settings under OpenSM's names,
// and reads them from opensm.conf and from OpenSM's flags.
package settings

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/ib/conf"
	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/sa"
	"github.com/weft/weft/internal/ib/manager/sm"
)

// OpenSM's default paths.
const (
	DefaultFile       = "/etc/opensm/opensm.conf"
	DefaultPartitions = "/etc/opensm/partitions.conf"
	DefaultRouters    = "/etc/opensm/prefix-routes.conf"
	DefaultQoSPolicy  = "/etc/opensm/qos-policy.conf"
	DefaultTorus      = "/etc/opensm/torus-2QoS.conf"
	DefaultLog        = "/var/log/opensm.log"
)

// Bits of LogFlags.
const (
	LogInfo    = 0x02
	LogVerbose = 0x04
	LogDebug   = 0x08
	LogRouting = 0x40
)

// Settings is the whole configuration of a subnet manager.
type Settings struct {
	Manager sm.Options
	Monitoring
	Admin sa.Options
	GUID  uint64
	Peers []uint64

	Engines                                     string
	PartitionFile, QuirkFile, RootFile, LFTFile string
	TorusFile, QoSFile, RouterFile              string
	NueLanes, FirstLane                         int
	QoS                                         bool

	LogFile, DumpDir   string
	LogFlags           uint8
	AppendLog, JSONLog bool

	Background         bool
	PIDFile, StateFile string

	// Ignored has a line for each setting that was given but has no effect.
	Ignored []string

	noEnforcement bool
	values        map[string]string
}

// setting is one name of opensm.conf. The flag is "long" or "long,s".
type setting struct {
	name, flag, standard, help string
	set                        func(string) error
}

const null = "(null)"

func (s *Settings) table() []setting {
	return slices.Concat(s.fabricTable(), s.routingTable(), s.managerTable(), s.adminTable(), s.monitoringTable(), s.processTable())
}

func (s *Settings) fabricTable() []setting {
	m, p := &s.Manager, &s.Manager.Ports
	return []setting{
		{"guid", "guid,g", "0", "`GUID` of the local port, in hex (default: the first with a link)", hex(&s.GUID)},
		{"lmc", "lmc,l", "0", "give each adapter port 2^`LMC` LIDs, 0 to 7", number(&m.LMC, 0, 7)},
		{"reassign_lids", "reassign_lids,r", "FALSE", "number all ports afresh, which interrupts traffic", truth(&m.ReassignLIDs)},
		{"subnet_prefix", "subnet_prefix", "0xfe80000000000000", "subnet `prefix`, in hex", hex(&p.Prefix)},
		{"sm_sl", "sm_sl", "0", "service `level` for packets to the manager", number(&p.SMSL, 0, 15)},
		{"sweep_interval", "sweep,s", "10", "`seconds` between sweeps; 0 for none", duration(&m.SweepInterval, time.Second, 0)},
		{"force_heavy_sweep", "", "FALSE", "read the whole fabric in each periodic sweep", truth(&m.HeavySweeps)},
		{"sweep_on_trap", "", "TRUE", "follow up traps at once", truth(&m.SweepOnTrap)},
		{"max_traps_per_second", "", "50", "past this, a port's traps get one look a second; 0 for no limit", number(&m.TrapLimit, 0, math.MaxInt32)},
		{"partition_config_file", "Pconfig,P", DefaultPartitions, "partitions `file`", text(&s.PartitionFile)},
		{"part_enforce", "part_enforce,Z", "both", "partition checks on switch ports: a `mode` of both, in, out or off", enforcement(&m.Enforcement)},
		{"no_partition_enforcement", "no_part_enforce,N", "FALSE", "the same as part_enforce off", truth(&s.noEnforcement)},
		{"allow_both_pkeys", "allow_both_pkeys,W", "FALSE", "let a port be both a full and a limited member", truth(&m.AllowBothKeys)},
		{"quirks_file", "quirks", null, "`file` of devices that cannot do what they claim", text(&s.QuirkFile)},
		{"max_wire_smps", "maxsmps,n", "128", "most `requests` in flight, up to 128", number(&m.Window, 0, math.MaxInt32)},
		{"transaction_timeout", "timeout,t", "200", "`milliseconds` to wait for a response", duration(&m.Timeout, time.Millisecond, 1)},
		{"transaction_retries", "retries", "3", "`number` of times to repeat a request", number(&m.Retries, 0, 1000)},
		{"max_op_vls", "", "5", "most data lanes: 1 to 5 for 1, 2, 4, 8 or 15", number(&p.MaxVLs, 1, 5)},
		{"packet_life_time", "", "0x12", "a packet may stay in a switch for 4.096 us times 2^this", number(&m.PacketLife, 0, 31)},
		{"subnet_timeout", "", "18", "a packet may cross the subnet in 4.096 us times 2^this", number(&p.SubnetTimeout, 0, 31)},
		{"head_of_queue_lifetime", "", "0x12", "a packet may block a port for 4.096 us times 2^this", number(&p.HOQLife, 0, 31)},
		{"leaf_head_of_queue_lifetime", "", "0x10", "the same, on links to hosts", number(&p.LeafHOQLife, 0, 31)},
		{"vl_stall_count", "", "0x07", "drops in a row that stall a lane", number(&p.VLStalls, 0, 7)},
		{"leaf_vl_stall_count", "", "0x07", "the same, on links to hosts", number(&p.LeafVLStalls, 0, 7)},
		{"local_phy_errors_threshold", "", "0x08", "physical errors that raise a trap", number(&p.PhyErrors, 0, 15)},
		{"overrun_errors_threshold", "", "0x08", "buffer overruns that raise a trap", number(&p.OverrunErrors, 0, 15)},
	}
}

func (s *Settings) processTable() []setting {
	return []setting{
		{"daemon", "daemon,B", "FALSE", "run in the background", truth(&s.Background)},
		{"pidfile", "pidfile,J", null, "`file` for the process ID", text(&s.PIDFile)},
		{"state_file", "state_file", null, "`file` for partitions and drains set at run time (default: weft-state.json in $OSM_CACHE_DIR or /var/lib/weft)", text(&s.StateFile)},
		{"log_format", "log_format", "text", "`format` of the log: text or json", logFormat(&s.JSONLog)},
		{"log_file", "log_file,f", DefaultLog, "log `file`, or stdout or stderr", text(&s.LogFile)},
		{"log_flags", "log_flags,D", "0x03", "`bits`: 0x02 progress, 0x04 detail, 0x40 dump files", number(&s.LogFlags, 0, 0xFF)},
		{"accum_log_file", "", "TRUE", "append to the log rather than replace it", truth(&s.AppendLog)},
		{"dump_files_dir", "dump_files_dir", null, "`directory` for dump files (default: $OSM_TMP_DIR or /var/log)", text(&s.DumpDir)},
	}
}

func number[T uint8 | int](to *T, least, most uint64) func(string) error {
	return func(value string) error {
		n, err := conf.Number(value, least, most)
		*to = T(n)
		return err
	}
}

func duration(to *time.Duration, unit time.Duration, least uint64) func(string) error {
	return func(value string) error {
		n, err := conf.Number(value, least, math.MaxInt32)
		*to = time.Duration(n) * unit
		return err
	}
}

func hex(to *uint64) func(string) error {
	return func(value string) (err error) {
		*to, err = conf.Number("0x"+strings.TrimPrefix(strings.ToLower(value), "0x"), 0, math.MaxUint64)
		return err
	}
}

func truth(to *bool) func(string) error {
	return func(value string) error {
		if *to = strings.EqualFold(value, "TRUE"); !*to && !strings.EqualFold(value, "FALSE") {
			return fmt.Errorf("%.40q is not TRUE or FALSE", value)
		}
		return nil
	}
}

func text(to *string) func(string) error {
	return func(value string) error {
		if value == "" {
			return errors.New("the value is empty")
		}
		if *to = value; value == null {
			*to = ""
		}
		return nil
	}
}

func logFormat(json *bool) func(string) error {
	return func(value string) error {
		if *json = strings.EqualFold(value, "json"); !*json && !strings.EqualFold(value, "text") {
			return fmt.Errorf("%.40q is not text or json", value)
		}
		return nil
	}
}

func enforcement(to *uint8) func(string) error {
	return func(value string) error {
		bits, known := map[string]uint8{
			"both": mad.EnforceIn | mad.EnforceOut, "in": mad.EnforceIn, "out": mad.EnforceOut, "off": 0,
		}[strings.ToLower(value)]
		if *to = bits; !known {
			return fmt.Errorf("%.40q is not both, in, out or off", value)
		}
		return nil
	}
}
