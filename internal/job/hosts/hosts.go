// Package hosts reads the lists of hosts that a job may run on, and shares ranks among them.
package hosts

import (
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/weft/weft/internal/param"
)

const maxSlots = 1 << 20

// Host is one entry of a list. A host may have several.
type Host struct {
	Name   string
	Slots  int    // 0 if the entry does not say
	Limit  int    // the most ranks that it may get, or 0
	Source string // where the user wrote it
	Local  bool   // in a Pool: it is this host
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
				found[i].Limit, err = parseSlots(value, line.Source)
			default:
				err = fmt.Errorf("%s: want a host and then slots=N, not %.60q", line.Source, line.Text)
			}
			if err != nil {
				return nil, err
			}
		}
		if host := &found[i]; host.Slots == 0 {
			host.Slots = host.Limit
		} else if host.Limit > 0 && host.Limit < host.Slots {
			return nil, fmt.Errorf("%s: max_slots is less than slots", line.Source)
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
	if err != nil {
		return host, err
	}
	return host, checkName(host.Name, source)
}

func parseSlots(text, source string) (int, error) {
	slots, err := strconv.Atoi(text)
	if err != nil || slots < 1 || slots > maxSlots {
		return 0, fmt.Errorf("%s: slots must be a number from 1 to %d, not %.20q", source, maxSlots, text)
	}
	return slots, nil
}

// checkName keeps a name from being taken for a flag or a command by a remote shell.
func checkName(name, source string) error {
	odd := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-@:%", r)
	}
	if name == "" || name[0] == '-' || name[len(name)-1] == '@' || strings.ContainsFunc(name, odd) {
		return fmt.Errorf("%s: want a host's name, not %.60q", source, name)
	}
	return nil
}
