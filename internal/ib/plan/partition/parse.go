package partition

import (
	"fmt"
	"math"
	"strings"

	"github.com/weft/weft/internal/ib/conf"
	"github.com/weft/weft/internal/ib/mad"
)

// definition is one statement of the file, from its name to its semicolon.
type definition struct {
	start     conf.Line
	name      string
	key       uint16 // zero if it is to be generated
	first     bool
	ipoib     bool
	fallback  Membership
	broadcast Group
	groups    []group
	members   []member
	text      []string // its lines, without comments
}

type member struct {
	guid uint64
	Rule
}

// Parse reads the text of a partitions.conf. Any fault refuses the whole file:
// a policy with a statement left out could admit ports that should be kept out.
func Parse(file, text string) (*Policy, error) {
	all, err := statements(file, text)
	if err != nil {
		return nil, err
	}
	return merge(all)
}

func statements(file, text string) ([]*definition, error) {
	var all []*definition
	var open *definition
	for line := range conf.Lines(file, text) {
		for rest, ended := line.Text, true; ended; {
			var part string
			part, rest, ended = strings.Cut(rest, ";")
			written := strings.TrimSpace(part)
			if open == nil && written != "" {
				header, body, found := strings.Cut(part, ":")
				if !found {
					return nil, line.Errorf("expected ':' after the partition's name and flags in %.60q", part)
				}
				open, part = &definition{start: line, fallback: Limited, broadcast: Group{Rate: 3, MTU: 4}}, body
				if err := open.parseHeader(header); err != nil {
					return nil, line.Errorf("%w", err)
				}
			}
			if open == nil {
				continue
			}
			if written != "" {
				open.text = append(open.text, written)
			}
			if err := open.parseBody(line, part); err != nil {
				return nil, line.Errorf("%w", err)
			}
			if ended {
				all, open = append(all, open), nil
			}
		}
	}
	if open != nil {
		// OpenSM accepts a last statement without its semicolon, and sites rely on that.
		all = append(all, open)
	}
	return all, nil
}

// pair splits "name = value".
func pair(item string) (name, value string) {
	name, value, _ = strings.Cut(item, "=")
	return strings.TrimSpace(name), strings.TrimSpace(value)
}

func (d *definition) parseHeader(header string) error {
	items := strings.Split(header, ",")
	name, key := pair(items[0])
	if key == "" && strings.Contains(items[0], "=") {
		return fmt.Errorf("partition %.40q has no P_Key after its '='", name)
	}
	if key == "" && name != "" && '0' <= name[0] && name[0] <= '9' {
		name, key = "", name
	}
	if d.name = name; key != "" {
		value, err := conf.Number(key, 0, math.MaxUint16)
		if err != nil {
			return fmt.Errorf("P_Key: %w", err)
		}
		d.key = uint16(value) & keyMask
	}
	for _, item := range items[1:] {
		var err error
		switch flag, value := pair(item); strings.ToLower(flag) {
		case "":
		case "ipoib":
			d.ipoib = true
		case "indx0":
			d.first = true
		case "defmember":
			d.fallback, err = parseMembership(value)
		default:
			err = d.broadcast.setFlag(flag, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// parseMembership accepts any start of a word, as OpenSM does.
func parseMembership(word string) (Membership, error) {
	for kind, name := range [...]string{Limited: "limited", Full: "full", Both: "both"} {
		if word != "" && strings.HasPrefix(name, strings.ToLower(word)) {
			return Membership(kind), nil
		}
	}
	return 0, fmt.Errorf("membership %.40q is not full, limited or both", word)
}

var classes = map[string]Class{
	"ALL": All, "SELF": Self,
	"ALL_CAS": Class(mad.Adapter), "ALL_SWITCHES": Class(mad.Switch), "ALL_ROUTERS": Class(mad.Router),
}

func (d *definition) parseBody(line conf.Line, body string) error {
	for body != "" {
		var item string
		item, body, _ = strings.Cut(body, ",")
		name, value := pair(item)
		var err error
		switch strings.ToLower(name) {
		case "mgid": // takes the rest of the line
			return d.parseGroup(line, value, body)
		case "defmember": // OpenSM's manual has "name : defmember=limited : ports"
			word, next, _ := strings.Cut(value, ":")
			if d.fallback, err = parseMembership(strings.TrimSpace(word)); err == nil {
				err = d.parseMember(next)
			}
		default:
			err = d.parseMember(item)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *definition) parseMember(item string) (err error) {
	name, value := pair(item)
	if strings.TrimSpace(item) == "" || strings.EqualFold(name, "NONE") {
		return nil
	}
	m := member{Rule: Rule{Class: classes[strings.ToUpper(name)], Membership: d.fallback, First: d.first}}
	if m.Class == 0 {
		if m.guid, err = conf.Number(name, 1, math.MaxUint64); err != nil && !strings.HasPrefix(name, "00") {
			err = fmt.Errorf("%.40q is not a port GUID (0x...), ALL, ALL_CAS, ALL_SWITCHES, ALL_ROUTERS or SELF", name)
		}
	}
	if err == nil && strings.Contains(item, "=") {
		m.Membership, err = parseMembership(value)
	}
	if err != nil && (m.Class == 0 && m.guid == 0 && value != "" || strings.Contains(item, ":")) {
		err = fmt.Errorf("%w; does the partition on line %d lack its ';'?", err, d.start.Number)
	}
	d.members = append(d.members, m)
	return err
}

// merge joins the definitions that share a key, or a name and have no key.
func merge(all []*definition) (*Policy, error) {
	policy := &Policy{Partitions: []*Partition{defaultPartition(Limited)}}
	byKey := map[uint16]*Partition{DefaultKey: policy.Partitions[0]}
	keyOf := map[string]uint16{"Default": DefaultKey}
	// A generated key avoids those further down too, or two partitions would silently become one.
	taken := map[uint16]bool{DefaultKey: true, 0: true}
	for _, d := range all {
		taken[d.key] = true
	}
	var generated uint16
	texts := map[*Partition][]string{}
	for _, d := range all {
		if d.key == 0 {
			d.key = keyOf[d.name]
		}
		for d.key == 0 {
			if generated++; generated == DefaultKey {
				return nil, d.start.Errorf("all 32,767 P_Keys are in use")
			}
			if !taken[generated] {
				d.key = generated
			}
		}
		part := byKey[d.key]
		if part == nil {
			part = &Partition{Name: d.name, Key: d.key}
			byKey[d.key], policy.Partitions = part, append(policy.Partitions, part)
			if d.name != "" && keyOf[d.name] == 0 {
				keyOf[d.name] = d.key
			}
		}
		texts[part] = append(texts[part], strings.Join(d.text, "\n  ")+";")
		part.SL = d.broadcast.SL
		for _, m := range d.members {
			part.add(m.guid, m.Rule)
		}
		if err := d.addGroups(part); err != nil {
			return nil, err
		}
	}
	for part, text := range texts {
		part.Definition = strings.Join(text, "\n")
	}
	return policy, nil
}
