package qos

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/weft/weft/internal/ib/conf"
	"github.com/weft/weft/internal/ib/plan/partition"
)

// services holds, for the protocols that address by port, the service ID of port
// 0 and the ports that a rule means if it names none.
var services = map[string]struct {
	base  uint64
	ports string
}{
	"sdp":  {0x0001_0000, "0-0xFFFF"},
	"rds":  {0x0106_0000, "0x48CA"},
	"iser": {0x0106_0000, "0x0CBC"},
}

// ulp reads a line of qos-ulps, such as "sdp, port-num 10000-20000 : 3".
func (p *parser) ulp(match, value string) error {
	sl, err := conf.Number(value, 0, 15)
	if err != nil {
		return fmt.Errorf("the service level: %w", err)
	}
	level := &Level{Name: match, SL: Limit{uint8(sl), true}}
	protocol, rest, _ := strings.Cut(strings.Join(strings.Fields(match), " "), ",")
	criterion, list, _ := strings.Cut(strings.TrimSpace(rest), " ")
	protocol = strings.TrimSpace(protocol)
	r, ports := &rule{level: level}, &group{}
	switch protocol + " " + criterion {
	case "default ":
		p.ulpDefault = level
		return nil
	case "sdp ", "rds ", "iser ":
		err = r.addPorts(services[protocol].base, services[protocol].ports)
	case "sdp port-num", "rds port-num", "iser port-num":
		err = r.addPorts(services[protocol].base, list)
	case "ipoib ":
		r.keys = ranges{{partition.DefaultKey, partition.DefaultKey}}
	case "ipoib pkey", "any pkey":
		err = r.keys.addKeys(list)
	case "any service-id":
		err = r.services.add(list, math.MaxUint64)
	case "srp target-port-guid", "any target-port-guid":
		r.destinations, err = []*group{ports}, ports.guids.add(list, math.MaxUint64)
	case "any source-port-guid":
		r.sources, err = []*group{ports}, ports.guids.add(list, math.MaxUint64)
	case "any source-target-port-guid":
		r.eitherEnd, err = []*group{ports}, ports.guids.add(list, math.MaxUint64)
	default:
		err = errors.New("the rules are: default; sdp, rds or iser [, port-num]; ipoib [, pkey]; srp, target-port-guid; " +
			"and any, with service-id, pkey, target-port-guid, source-port-guid or source-target-port-guid")
	}
	if err != nil {
		return fmt.Errorf("%.60q: %w", match, err)
	}
	ports.guids.tidy()
	p.ulps = append(p.ulps, r.tidied())
	return nil
}

func (r *rule) addPorts(base uint64, list string) error {
	err := r.services.add(list, math.MaxUint16)
	for i, ports := range r.services {
		r.services[i] = span{base + ports.first, base + ports.last}
	}
	return err
}
