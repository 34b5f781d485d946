package qos

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/ib/conf"
	"github.com/weft/weft/internal/ib/topo"
)

// sections gives the section in which each may open.
var sections = map[string]string{
	"port-groups": "", "port-group": "port-groups",
	"qos-levels": "", "qos-level": "qos-levels",
	"qos-match-rules": "", "qos-match-rule": "qos-match-rules",
	"qos-ulps": "", "qos-setup": "",
	"vlarb-tables": "qos-setup", "vlarb-scope": "vlarb-tables",
	"sl2vl-tables": "qos-setup", "sl2vl-scope": "sl2vl-tables",
}

// parser reads a policy file a line at a time. Names are matched in lower case.
type parser struct {
	policy Policy
	open   []conf.Line // the sections around this line
	line   conf.Line

	groups map[string]*group
	levels map[string]*Level
	// links resolve the names in rules, which may come before what they name.
	links      []func() error
	ulps       []*rule
	ulpDefault *Level

	// The item that is open, and the fields that it has had.
	name  string
	group *group
	level *Level
	rule  *rule
	given map[string]bool
}

// ParsePolicy reads the text of an OpenSM QoS policy file. It returns nil if the
// file holds nothing but comments.
func ParsePolicy(file, text string) (*Policy, error) {
	p := &parser{groups: map[string]*group{}, levels: map[string]*Level{}}
	for p.line = range conf.Lines(file, text) {
		if err := p.read(p.line.Text); err != nil {
			return nil, p.line.Errorf("%w", err)
		}
	}
	if p.line.Number == 0 {
		return nil, nil
	}
	if len(p.open) > 0 {
		return nil, p.open[len(p.open)-1].Errorf("%s has no end-%[1]s", p.section())
	}
	for _, link := range p.links {
		if err := link(); err != nil {
			return nil, err
		}
	}
	if p.policy.fallback = cmp.Or(p.levels["default"], p.ulpDefault); p.policy.fallback == nil {
		return nil, fmt.Errorf("%s: no level for other paths: add a qos-level named DEFAULT, or \"default : 0\" to qos-ulps", file)
	}
	p.policy.rules = append(p.policy.rules, p.ulps...)
	return &p.policy, nil
}

func (p *parser) section() string {
	if len(p.open) == 0 {
		return ""
	}
	return strings.ToLower(p.open[len(p.open)-1].Text)
}

func (p *parser) warn(text string) {
	p.policy.Warnings = append(p.policy.Warnings, p.line.Errorf("%s", text).Error())
}

func (p *parser) read(text string) error {
	word, section := strings.ToLower(text), p.section()
	if outer, opens := sections[word]; opens {
		if outer == "" && section != "" || outer != section && sections[section] == outer && section != "" {
			return fmt.Errorf("end-%s is missing before %s", section, word)
		} else if outer != section {
			return fmt.Errorf("%s belongs inside %s", word, outer)
		}
		p.begin(word)
		return nil
	}
	if section != "" && word == "end-"+section {
		p.open = p.open[:len(p.open)-1]
		return p.end(section)
	}
	key, value, paired := strings.Cut(text, ":")
	key, value = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
	switch {
	case section == "":
		return fmt.Errorf("%.40q is not one of the sections port-groups, qos-levels, qos-match-rules, qos-ulps and qos-setup", text)
	case !paired:
		return fmt.Errorf("%.40q has no colon, and is not end-%s", text, section)
	case section == "qos-ulps":
		return p.ulp(key, value)
	case section == "vlarb-scope" || section == "sl2vl-scope":
		return nil
	}
	read := map[string]func(key, value string) error{"port-group": p.groupField, "qos-level": p.levelField, "qos-match-rule": p.ruleField}[section]
	if read == nil {
		return fmt.Errorf("%.40q is outside the items of %s", text, section)
	}
	if key == "use" {
		return nil
	}
	if err := read(key, value); err != nil {
		return fmt.Errorf("%.40s: %w", key, err)
	}
	return nil
}

func (p *parser) begin(section string) {
	p.open = append(p.open, p.line)
	p.name, p.given = "", map[string]bool{}
	switch section {
	case "port-group":
		p.group = &group{names: map[portName]bool{}}
	case "qos-level":
		p.level = &Level{}
	case "qos-match-rule":
		p.rule = &rule{}
	case "vlarb-tables", "sl2vl-tables":
		p.warn(section + " has no effect, as in OpenSM: the tables come from the qos settings of opensm.conf")
	}
}

func (p *parser) end(section string) error {
	switch section {
	case "port-group":
		p.group.guids.tidy()
		p.group.keys.tidy()
		return define(p.groups, section, p.name, p.group)
	case "qos-level":
		if !p.level.SL.Set {
			return errors.New("the qos-level has no sl")
		}
		p.level.Name = p.name
		p.level.keys.tidy()
		return define(p.levels, section, p.name, p.level)
	case "qos-match-rule":
		if !p.given["qos-level-name"] {
			return errors.New("the qos-match-rule has no qos-level-name")
		}
		p.policy.rules = append(p.policy.rules, p.rule.tidied())
	}
	return nil
}

func (r *rule) tidied() *rule {
	r.services.tidy()
	r.keys.tidy()
	r.classes.tidy()
	return r
}

func define[T any](known map[string]*T, section, name string, item *T) error {
	switch {
	case name == "":
		return fmt.Errorf("the %s has no name", section)
	case known[strings.ToLower(name)] != nil:
		return fmt.Errorf("another %s is named %.40q", section, name)
	}
	known[strings.ToLower(name)] = item
	return nil
}

// refer calls use with the item of a name, once the whole file is read.
func refer[T any](p *parser, known map[string]*T, section, name string, use func(*T)) {
	line := p.line
	p.links = append(p.links, func() error {
		item := known[strings.ToLower(name)]
		if item == nil {
			return line.Errorf("no %s is named %.40q", section, name)
		}
		use(item)
		return nil
	})
}

func (p *parser) once(key string) error {
	if p.given[key] {
		return errors.New("it is given twice")
	}
	p.given[key] = true
	return nil
}

func unquote(text string) string {
	if len(text) >= 2 && text[0] == '"' && text[len(text)-1] == '"' {
		return text[1 : len(text)-1]
	}
	return text
}

// names splits a list at the commas outside quotes.
func names(text string) (list []string) {
	start, quoted := 0, false
	for i := range len(text) + 1 {
		if i < len(text) && (text[i] != ',' || quoted) {
			quoted = quoted != (text[i] == '"')
			continue
		}
		if i > start {
			list = append(list, unquote(strings.TrimSpace(text[start:i])))
		}
		start = i + 1
	}
	if list == nil {
		return []string{""} // which names nothing, and so is refused
	}
	return list
}

func (p *parser) groupField(key, value string) error {
	g := p.group
	switch key {
	case "name":
		p.name = unquote(value)
		return p.once(key)
	case "port-guid":
		return g.guids.add(value, math.MaxUint64)
	case "pkey":
		return g.keys.addKeys(value)
	case "partition":
		g.partitions = append(g.partitions, names(value)...)
	case "port-name":
		for _, name := range names(value) {
			at := max(strings.LastIndex(name, "/P"), strings.LastIndex(name, "/p"))
			num, err := strconv.ParseUint(name[min(at+2, len(name)):], 10, 8)
			if at < 0 || err != nil {
				return fmt.Errorf("%.80q is not a node's description and a port, such as \"node1 HCA-1/P1\"", name)
			}
			g.names[portName{name[:at], uint8(num)}] = true
		}
	case "node-type":
		for _, name := range names(strings.ToUpper(value)) {
			switch kind := slices.Index([]string{topo.Adapter: "CA", topo.Switch: "SWITCH", topo.Router: "ROUTER"}, name); {
			case kind > 0:
				g.kinds[kind] = true
			case name == "SELF":
				g.self = true
			case name == "ALL":
				g.kinds = [...]bool{topo.Adapter: true, topo.Switch: true, topo.Router: true}
			default:
				return fmt.Errorf("%.40q is not CA, SWITCH, ROUTER, SELF or ALL", name)
			}
		}
	default:
		return errors.New("a port-group has only name, use, port-guid, port-name, pkey, partition and node-type")
	}
	return nil
}

func (p *parser) levelField(key, value string) error {
	limit := func(l *Limit, least, most uint64) error {
		n, err := conf.Number(value, least, most)
		*l = Limit{uint8(n), true}
		return cmp.Or(err, p.once(key))
	}
	switch key {
	case "name":
		p.name = unquote(value)
		return p.once(key)
	case "sl":
		return limit(&p.level.SL, 0, 15)
	case "mtu-limit":
		return limit(&p.level.MTU, 1, 5)
	case "rate-limit":
		return limit(&p.level.Rate, 2, 24)
	case "packet-life":
		return limit(&p.level.Life, 0, 63)
	case "pkey":
		return p.level.keys.addKeys(value)
	case "path-bits":
		p.warn("path-bits has no effect, as in OpenSM")
		return new(ranges).add(value, 1<<topo.MaxLMC-1)
	}
	return errors.New("a qos-level has only name, use, sl, mtu-limit, rate-limit, packet-life, pkey and path-bits")
}

func (p *parser) ruleField(key, value string) error {
	r := p.rule
	switch key {
	case "qos-level-name":
		refer(p, p.levels, "qos-level", unquote(value), func(l *Level) { r.level = l })
		return p.once(key)
	case "source", "destination":
		end := map[string]*[]*group{"source": &r.sources, "destination": &r.destinations}[key]
		for _, name := range names(value) {
			refer(p, p.groups, "port-group", name, func(g *group) { *end = append(*end, g) })
		}
		return nil
	case "service-id":
		return r.services.add(value, math.MaxUint64)
	case "qos-class":
		return r.classes.add(value, 0xFFF)
	case "pkey":
		return r.keys.addKeys(value)
	}
	return errors.New("a qos-match-rule has only use, source, destination, service-id, qos-class, pkey and qos-level-name")
}

// add reads a list such as "7-9, 11".
func (r *ranges) add(text string, most uint64) error {
	for _, item := range items(text) {
		left, right, isRange := strings.Cut(item, "-")
		if !isRange {
			right = left
		}
		first, badFirst := conf.Number(strings.TrimSpace(left), 0, most)
		last, badLast := conf.Number(strings.TrimSpace(right), 0, most)
		if err := cmp.Or(badFirst, badLast); err != nil {
			return err
		}
		*r = append(*r, span{min(first, last), max(first, last)})
	}
	return nil
}

// addKeys reads P_Keys, whose bit for full membership makes no difference.
func (r *ranges) addKeys(text string) error {
	var keys ranges
	err := keys.add(text, math.MaxUint16)
	for _, s := range keys {
		if s.first <= keyMask {
			*r = append(*r, span{s.first, min(s.last, keyMask)})
		}
		if s.last > keyMask {
			*r = append(*r, span{max(s.first, keyMask+1) & keyMask, s.last & keyMask})
		}
	}
	return err
}
