// Package qos holds the quality of service that an operator asks for: the lane
// maps and arbitration tables of each kind of port, and the policy that gives
// paths their service level and limits. docs/qos.md describes both.
package qos

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/ib/conf"
	"github.com/weft/weft/internal/ib/mad"
)

// Settings are OpenSM's qos settings. The zero value has its defaults.
type Settings struct {
	// Enabled says that the tables are written and the policy is applied.
	Enabled bool
	Policy  *Policy // nil if there is none

	templates [portKinds]template
	texts     [portKinds][len(fields)]string
}

type portKind int

const (
	anyPort portKind = iota
	adapterPort
	managementPort
	externalPort
	routerPort
	portKinds
)

var kinds = [portKinds]struct{ prefix, ports string }{
	{"qos_", "all ports"}, {"qos_ca_", "adapters"}, {"qos_sw0_", "an enhanced port 0 of a switch"},
	{"qos_swe_", "external ports of switches"}, {"qos_rtr_", "routers"},
}

// template is the settings of one kind of port. Those that are zero are not set.
type template struct {
	maxLanes  int
	highLimit *uint8
	high, low []mad.VLArbEntry
	lanes     *mad.SL2VL
}

const null = "(null)"

var fields = [...]struct {
	name, unset, help string
	parse             func(t *template, text string) error
}{
	{"max_vls", "0", "the most lanes that a routing engine may use", func(t *template, text string) error {
		n, err := conf.Number(cmp.Or(text, "0"), 0, mad.ManagementLane)
		t.maxLanes = int(n)
		return err
	}},
	{"high_limit", "-1", "units of 4 KiB that high priority may send before low has a turn; 255 is no limit", func(t *template, text string) error {
		if t.highLimit = nil; text == "" {
			return nil
		}
		n, err := conf.Number(text, 0, 255)
		t.highLimit = new(uint8(n))
		return err
	}},
	{"vlarb_high", null, "arbitration at high priority, as LANE:WEIGHT,...", func(t *template, text string) (err error) {
		t.high, err = parseArbitration(text)
		return err
	}},
	{"vlarb_low", null, "arbitration at low priority, as LANE:WEIGHT,...", func(t *template, text string) (err error) {
		t.low, err = parseArbitration(text)
		return err
	}},
	{"sl2vl", null, "the lanes of service levels 0 to 15; lane 15 drops", func(t *template, text string) (err error) {
		t.lanes, err = parseMap(text)
		return err
	}},
}

// Names lists the settings that Set takes.
func Names() (names []string) {
	for _, kind := range kinds {
		for _, field := range fields {
			names = append(names, kind.prefix+field.name)
		}
	}
	return names
}

func find(name string) (kind portKind, field int, found bool) {
	i := slices.Index(Names(), name)
	return portKind(i / len(fields)), i % len(fields), i >= 0
}

// Help describes a setting in a line.
func Help(name string) string {
	if kind, field, found := find(name); found {
		return fmt.Sprintf("With qos, for %s: %s", kinds[kind].ports, fields[field].help)
	}
	return ""
}

// Get returns a setting as opensm.conf spells it.
func (s *Settings) Get(name string) string {
	if kind, field, found := find(name); found {
		return cmp.Or(s.texts[kind][field], fields[field].unset)
	}
	return ""
}

// Set changes a setting, unless it returns an error.
func (s *Settings) Set(name, text string) error {
	kind, field, found := find(name)
	if !found {
		return fmt.Errorf("%.40q is not a QoS setting", name)
	}
	if text = strings.TrimSpace(text); text == fields[field].unset || strings.EqualFold(text, null) {
		text = ""
	}
	changed := s.templates[kind]
	if err := fields[field].parse(&changed, text); err != nil {
		return err
	}
	s.templates[kind], s.texts[kind][field] = changed, text
	return nil
}

// items splits a list at commas. It may end with one, as in OpenSM's manual.
func items(text string) []string {
	list := strings.Split(strings.TrimSuffix(strings.TrimSpace(text), ","), ",")
	for i := range list {
		list[i] = strings.TrimSpace(list[i])
	}
	return list
}

func parseArbitration(text string) (entries []mad.VLArbEntry, err error) {
	if text == "" {
		return nil, nil
	}
	for _, item := range items(text) {
		left, right, paired := strings.Cut(item, ":")
		if !paired {
			return nil, fmt.Errorf("%.40q is not a lane and its weight, such as 1:64", item)
		}
		lane, err := conf.Number(strings.TrimSpace(left), 0, mad.ManagementLane-1)
		if err != nil {
			return nil, fmt.Errorf("the lane in %.40q: %w", item, err)
		}
		weight, err := conf.Number(strings.TrimSpace(right), 0, 255)
		if err != nil {
			return nil, fmt.Errorf("the weight in %.40q: %w", item, err)
		}
		entries = append(entries, mad.VLArbEntry{VL: uint8(lane), Weight: uint8(weight)})
	}
	if len(entries) > maxEntries {
		return nil, fmt.Errorf("%d entries are more than the %d that a table holds", len(entries), maxEntries)
	}
	return entries, nil
}

// parseMap gives lane 0 to the levels that a short list leaves out.
func parseMap(text string) (*mad.SL2VL, error) {
	if text == "" {
		return nil, nil
	}
	var lanes mad.SL2VL
	list := items(text)
	if len(list) > len(lanes) {
		return nil, fmt.Errorf("%d lanes are more than one for each of the %d service levels", len(list), len(lanes))
	}
	for level, item := range list {
		lane, err := conf.Number(item, 0, mad.ManagementLane)
		if err != nil {
			return nil, fmt.Errorf("the lane of service level %d: %w", level, err)
		}
		lanes[level] = uint8(lane)
	}
	return &lanes, nil
}
