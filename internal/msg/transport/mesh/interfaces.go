package mesh

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Interface is an address of this host.
type Interface struct {
	Name    string
	Address netip.Prefix
	speed   int // in Mbit/s
	virtual bool
}

// Filter lists interfaces by name or by a prefix that holds their address.
type Filter []string

func (f Filter) has(i Interface) bool {
	return slices.ContainsFunc(f, func(entry string) bool {
		prefix, err := netip.ParsePrefix(entry)
		return entry == i.Name || err == nil && prefix.Contains(i.Address.Addr())
	})
}

// Interfaces returns the addresses that other hosts may be able to reach, best first.
func Interfaces(include, exclude Filter) ([]Interface, error) {
	links, err := net.Interfaces()
	if err != nil {
		return nil, err
	}
	var found []Interface
	for _, link := range links {
		if link.Flags&(net.FlagRunning|net.FlagLoopback) != net.FlagRunning {
			continue
		}
		addresses, err := link.Addrs()
		if err != nil {
			return nil, err
		}
		// A link that tells neither comes last.
		folder := "/sys/class/net/" + link.Name
		speed, _ := os.ReadFile(folder + "/speed")
		_, noDevice := os.Stat(folder + "/device")
		_, notBonded := os.Stat(folder + "/bonding")
		i := Interface{Name: link.Name, virtual: errors.Is(noDevice, os.ErrNotExist) && notBonded != nil}
		i.speed, _ = strconv.Atoi(strings.TrimSpace(string(speed)))
		for _, address := range addresses {
			i.Address, err = netip.ParsePrefix(address.String())
			if err == nil && !i.Address.Addr().IsLinkLocalUnicast() && (len(include) == 0 || include.has(i)) && !exclude.has(i) {
				found = append(found, i)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Interface) int {
		return cmp.Or(falseFirst(a.virtual, b.virtual), cmp.Compare(b.speed, a.speed), falseFirst(a.Address.Addr().Is6(), b.Address.Addr().Is6()))
	})
	return found, nil
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// route is one way to reach a listener.
type route struct{ network, address string }

// routes returns the ways from a card to another, best first. One that has worked is
// better than all, and a shared subnet is better than a router.
func routes(from, to *Card, proven netip.Addr) (found []route) {
	addresses := []netip.Addr{loopback}
	if to.Machine == from.Machine && to.Socket != "" {
		return []route{{"unix", to.Socket}}
	} else if to.Machine != from.Machine {
		addresses = nil
		for _, theirs := range to.Addresses {
			// Every host has docker0's address, and it leads back here.
			if !slices.ContainsFunc(from.Addresses, func(mine netip.Prefix) bool { return mine.Addr() == theirs.Addr() }) {
				addresses = append(addresses, theirs.Addr())
			}
		}
	}
	far := func(a netip.Addr) bool {
		return !slices.ContainsFunc(from.Addresses, func(mine netip.Prefix) bool { return mine.Contains(a) })
	}
	slices.SortStableFunc(addresses, func(a, b netip.Addr) int {
		return cmp.Or(falseFirst(a != proven, b != proven), falseFirst(far(a), far(b)))
	})
	for _, address := range addresses {
		if to.Port != 0 {
			found = append(found, route{"tcp", netip.AddrPortFrom(address, to.Port).String()})
		}
	}
	return found
}

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})
