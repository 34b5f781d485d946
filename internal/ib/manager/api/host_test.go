package api

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAForeignNameReadsNothingFromLoopback(t *testing.T) {
	const token = "0123456789abcdef"
	tokenFile := filepath.Join(t.TempDir(), "token")
	must(0, os.WriteFile(tokenFile, []byte(token), 0o600))
	s := must(Listen(Config{Socket: Off, Listen: "127.0.0.1:0", TokenFile: tokenFile, Hosts: "proxy.example, SM.example:80"}, ""))
	t.Cleanup(s.Close)
	address := s.Serve(&frozen{state: master("torus:3,hosts=1")}, nil)[0]
	get := func(path, host, token string) (int, string) {
		request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+path, nil))
		request.Host = host
		request.Header.Set("Authorization", "Bearer "+token)
		response := must(http.DefaultClient.Do(request))
		defer response.Body.Close() //nolint:errcheck // only read
		return response.StatusCode, string(must(io.ReadAll(response.Body)))
	}
	for _, host := range []string{address, "localhost:9315", "LocalHost.", "[::1]:80", "[::1]", must(os.Hostname()), "proxy.example:443", "sm.example"} {
		if status, body := get("/v1/topology", host, ""); status != http.StatusOK || !strings.Contains(body, `"H2"`) {
			t.Errorf("%s: status %d: %s", host, status, body)
		}
	}
	for _, host := range []string{"page.example", "page.example:9315", "localhost.page.example", "127.0.0.1.page.example", "a.proxy.example"} {
		for _, path := range []string{"/", "/page-data", "/v1/topology", "/v1/status", "/metrics", "/other"} {
			if status, body := get(path, host, "wrong"); status != http.StatusMisdirectedRequest || !strings.Contains(body, "api_hosts") {
				t.Errorf("%s%s: status %d: %.200s", host, path, status, body)
			}
		}
		if status, body := get("/v1/topology", host, token); status != http.StatusOK {
			t.Errorf("%s with the token: status %d: %s", host, status, body)
		}
	}
}

func TestOffLoopbackNamesAreCheckedOnceTheyAreListed(t *testing.T) {
	for _, c := range []struct {
		hosts, local, url string
		passes            bool
	}{
		{"", "192.0.2.1", "http://sm.example/", true},
		{"", "::1", "http://sm.example/", false},
		{"", "::ffff:127.0.1.1", "http://sm.example/", false},
		{"", "127.0.0.1", "https://sm.example/", true},
		{"", "127.0.0.1", "http://listen.example/", true},
		{"sm.example", "192.0.2.1", "http://sm.example/", true},
		{"sm.example", "192.0.2.1", "http://page.example/", false},
	} {
		ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.ParseIP(c.local)})
		guard := newHostGuard(Config{Listen: "listen.example:9315", Hosts: c.hosts})
		if err := guard.check(httptest.NewRequestWithContext(ctx, http.MethodGet, c.url, nil)); (err == nil) != c.passes {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
