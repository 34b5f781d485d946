// Package hosts reads the lists of hosts that a job may run on.
package hosts

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/weft/weft/internal/param"
)

const maxSlots = 1 << 20

// Host is one entry of a list. A host may have several.
type Host struct {
	Name   string
	Slots  int    // 0 if the entry does not say
	Source string // where the user wrote it
}

// ParseList reads a value of -H, such as a:4,b:4.
func ParseList(list, source string) ([]Host, error) {
	var found []Host
	for entry := range strings.SplitSeq(list, ",") {
		host, err := parseEntry(strings.TrimSpace(entry), source)
		if err != nil {
			return nil, err
		}
		found = append(found, host)
	}
	return found, nil
}

var equalsSign = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\s*=\s*`) })

// ReadFile reads a hostfile with lines such as "a slots=4" or "a:4".
func ReadFile(path string) ([]Host, error) {
	lines, err := param.ReadLines(path)
	if err != nil {
		return nil, err
	}
	if len(lines) == 0 {
		return nil, fmt.Errorf("%s: lists no host", path)
	}
	found := make([]Host, len(lines))
	for i, line := range lines {
		words := strings.Fields(equalsSign().ReplaceAllString(line.Text, "="))
		if found[i], err = parseEntry(words[0], line.Source); err != nil {
			return nil, err
		}
		for _, word := range words[1:] {
			switch key, value, _ := strings.Cut(strings.ToLower(word), "="); key {
			case "slots", "cpu", "count":
				found[i].Slots, err = parseSlots(value, line.Source)
			case "max_slots", "max-slots":
				_, err = parseSlots(value, line.Source)
			default:
				err = fmt.Errorf("%s: want a host and then slots=N, not %.60q", line.Source, line.Text)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}

func parseEntry(entry, source string) (host Host, err error) {
	host = Host{Name: entry, Source: source}
	if _, notAddress := netip.ParseAddr(entry); notAddress != nil {
		if name, slots, notSplit := net.SplitHostPort(entry); notSplit == nil {
			host.Name = name
			host.Slots, err = parseSlots(slots, source)
		}
	}
	if host.Name == "" || strings.Contains(host.Name, "=") {
		return host, fmt.Errorf("%s: want a host's name, not %.60q", source, entry)
	}
	return host, err
}

func parseSlots(text, source string) (int, error) {
	slots, err := strconv.Atoi(text)
	if err != nil || slots < 1 || slots > maxSlots {
		return 0, fmt.Errorf("%s: slots must be a number from 1 to %d, not %.20q", source, maxSlots, text)
	}
	return slots, nil
}

// IsLocal reports whether h is a name or address of this host. It asks no name server.
func (h Host) IsLocal() bool {
	name := strings.ToLower(h.Name[strings.LastIndex(h.Name, "@")+1:])
	if ip := net.ParseIP(name); ip != nil {
		addresses, _ := net.InterfaceAddrs() // without them, only loopback is known to be ours
		for _, address := range addresses {
			if network, ok := address.(*net.IPNet); ok && network.IP.Equal(ip) {
				return true
			}
		}
		return ip.IsLoopback()
	}
	own, _ := os.Hostname()
	own = strings.ToLower(own)
	return name == "localhost" || name == "localhost.localdomain" || name == own ||
		strings.HasPrefix(name, own+".") || strings.HasPrefix(own, name+".")
}
