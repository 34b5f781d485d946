// Package reach gives the launcher's few connections between hosts the interfaces and
// ports that the user has chosen for those of the ranks.
package reach

import (
	"net"
	"net/netip"
	"slices"

	"github.com/weft/weft/internal/msg/transport/mesh"
	"github.com/weft/weft/internal/param"
)

// Listen opens a TCP port, and returns the addresses to offer with it, best first.
func Listen(params *param.Set) (listener *net.TCPListener, addresses []netip.Addr, err error) {
	interfaces, err := mesh.Interfaces(param.TCPInclude.Get(params), param.TCPExclude.Get(params))
	if err != nil {
		return nil, nil, err
	}
	for _, i := range interfaces {
		addresses = append(addresses, i.Address.Addr())
	}
	ports := param.TCPPorts.Get(params)
	err = mesh.FindPort(ports[0], ports[1], ports[1]-1, func(port int) (err error) {
		listener, err = net.ListenTCP("tcp", &net.TCPAddr{Port: port})
		return err
	})
	return listener, addresses, err
}

// Elsewhere drops from another host's names and addresses those that this host has
// too, as it often has docker0's. They would lead back here.
func Elsewhere(addresses []string) []string {
	own, _ := mesh.Interfaces(nil, nil) // then a handshake tells the hosts apart
	return slices.DeleteFunc(slices.Clone(addresses), func(text string) bool {
		return slices.ContainsFunc(own, func(i mesh.Interface) bool { return i.Address.Addr().String() == text })
	})
}
