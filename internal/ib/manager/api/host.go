package api

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
)

// hostGuard stops DNS rebinding, by which a web page has its own name lead to this
// host, and reads the API through its visitor's browser. Such a request bears the page's name.
type hostGuard struct {
	names []string
	// Off loopback, callers use names that only the operator knows.
	everywhere bool
}

func newHostGuard(config Config) hostGuard {
	listed := strings.FieldsFunc(config.Hosts, func(r rune) bool { return r == ',' || r == ' ' || r == '\t' })
	own, _ := os.Hostname() // without one, the others remain
	g := hostGuard{everywhere: len(listed) > 0}
	for _, name := range append(listed, "localhost", own, config.Listen) {
		g.names = append(g.names, hostName(name))
	}
	return g
}

// hostName drops the port, the letter case and the root's dot.
func hostName(host string) string {
	return strings.ToLower(strings.TrimSuffix((&url.URL{Host: host}).Hostname(), "."))
}

// check passes TLS, as no page can have this host's certificate.
func (g hostGuard) check(r *http.Request) error {
	local, isTCP := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if !isTCP || r.TLS != nil || !g.everywhere && !local.IP.IsLoopback() {
		return nil
	}
	name := hostName(r.Host)
	if _, err := netip.ParseAddr(name); err == nil || name == "" || slices.Contains(g.names, name) {
		return nil
	}
	return &Error{http.StatusMisdirectedRequest, fmt.Sprintf("the manager does not answer to the name %.80q; use its address, or add the name to api_hosts", name)}
}
