package api

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/perf"
	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/plan/partition"
	"github.com/weft/weft/internal/ib/plan/route"
	"github.com/weft/weft/internal/ib/topo"
)

// frozen is a manager that counts the changes that it is asked for, and makes none.
type frozen struct {
	state   State
	changes int
}

func (b *frozen) State() State                                        { return b.state }
func (b *frozen) Sweep(context.Context) error                         { b.changes++; return nil }
func (b *frozen) Reroute(ctx context.Context) error                   { return b.Sweep(ctx) }
func (b *frozen) Reload(ctx context.Context) error                    { return b.Sweep(ctx) }
func (b *frozen) ReadCounters(ctx context.Context) error              { return b.Sweep(ctx) }
func (b *frozen) Drain(ctx context.Context, _ topo.End, _ bool) error { return b.Sweep(ctx) }
func (b *frozen) SetPartition(ctx context.Context, _ string) error    { return b.Sweep(ctx) }
func (b *frozen) DeletePartition(ctx context.Context, _ string) error { return b.Sweep(ctx) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func master(spec string) State {
	topology := must(topo.Generate(spec))
	f, policy := topology.Fabric, partition.OpenPolicy()
	lids := must(topo.SequentialLIDs(f, 1))
	report := &perf.Report{Fabric: f, Ports: make([]perf.Port, len(f.Ports))}
	for id := range f.Ports {
		if f.Ports[id].Peer != topo.NoPort {
			report.Ports[id].Has = mad.AllCounters
		}
	}
	return State{
		Role: mad.SMMaster, Partitions: policy, Counters: report, Drains: []topo.End{{Node: 5, Port: 2}},
		Snapshot: &subnet.Snapshot{
			Fabric: f, LIDs: lids, Plan: must(route.Compute(route.Request{Fabric: f, LIDs: lids})), Self: topology.Origin,
			Ports: make([]mad.PortInfo, len(f.Ports)), Keys: make([][]uint16, len(f.Ports)), Partitions: policy,
		},
	}
}

func TestEveryPairOfLIDsHasAPathThatEndsAtItsOwner(t *testing.T) {
	s := master("torus:3x3,hosts=1")
	f, lids := s.Snapshot.Fabric, s.Snapshot.LIDs
	for from := range f.EndPorts() {
		for lid := range lids.Top() + 1 {
			to := lids.Owner(lid)
			if to == topo.NoPort {
				continue
			}
			path := must(s.path(GUID(f.Ports[from].GUID).String(), string(must(json.Marshal(lid))), false))
			at := path.From.GUID
			for _, hop := range path.Hops {
				if hop.From.GUID != at {
					t.Fatalf("%+v has a gap", path)
				}
				at = hop.To.GUID
			}
			if path.ToLID != uint16(lid) || at != s.port(f, to).GUID {
				t.Fatalf("%+v does not lead to LID %d", path, lid)
			}
		}
	}
}

func TestManagersShareTheDefaultDirectory(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "run")
	t.Setenv(DirVariable, dir)
	start := func() *Server {
		s := must(Listen(Config{}, "port"))
		t.Cleanup(s.Close)
		return s
	}
	killed := start()
	killed.unix.(interface{ SetUnlinkOnClose(bool) }).SetUnlinkOnClose(false)
	killed.Close()
	if _, err := NewClient("", ""); err == nil || !strings.Contains(err.Error(), "no manager") {
		t.Errorf("with a dead manager's socket: %v", err)
	}
	if addresses := start().Serve(&frozen{}, nil); addresses[0] != filepath.Join(dir, "sm-port.sock") {
		t.Errorf("its successor is at %v", addresses)
	}
	_, err := must(NewClient("", "")).Call(t.Context(), http.MethodGet, "/v1/fabric", nil)
	if refusal, ok := errors.AsType[*Error](err); !ok || refusal.Status != http.StatusServiceUnavailable {
		t.Errorf("the fabric of a manager that has none: %v", err)
	}
	start()
	if _, err := NewClient("", ""); err == nil || !strings.Contains(err.Error(), "2 managers") {
		t.Errorf("with two: %v", err)
	}
	if err := os.Chmod(dir, 0o777); err != nil || start().NoSocket == nil {
		t.Errorf("a directory that is open to all is used: %v", err)
	}
}

func TestTCPSpeaksTLSWithACertificate(t *testing.T) {
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	certificate, path := donor.TLS.Certificates[0], filepath.Join(t.TempDir(), "server.pem")
	if err := os.WriteFile(path, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(certificate.PrivateKey))})...), 0o600); err != nil {
		t.Fatal(err)
	}
	server := must(Listen(Config{Socket: Off, Listen: "127.0.0.1:0", CertFile: path, KeyFile: path}, ""))
	defer server.Close()
	address := server.Serve(&frozen{}, nil)[0]
	client := must(NewClient("https://"+address, "any-token-at-all"))
	if _, err := client.Call(t.Context(), http.MethodGet, "/v1/status", nil); err == nil {
		t.Error("the client trusts an unknown authority")
	}
	client.http.Transport = donor.Client().Transport
	must(client.Call(t.Context(), http.MethodGet, "/v1/status", nil))
	if _, err := client.Call(t.Context(), http.MethodPost, "/v1/sweep", nil); err == nil || !strings.Contains(err.Error(), "has no api_token_file") {
		t.Errorf("a change on a manager without a token: %v", err)
	}
}

// Without the token nothing changes and no partition shows, and every refusal is JSON.
func FuzzRequest(f *testing.F) {
	for _, line := range []string{
		"GET /v1/status", "GET /v1/path?from=H0&to=4", "GET /v1/counters?port=S0[1]", "GET /v1/partitions", "GET /metrics/ports", "HEAD /v1/fabric",
		"POST /v1/sweep", "POST /v1/undrain", "PUT /v1/partitions", "DELETE /v1/partitions/a",
	} {
		method, path, _ := strings.Cut(line, " ")
		f.Add(method, path, "Bearer ", `{"port": "0x5/2"}`, false)
		f.Add(method, path, "", `{"port": "0x5/2"}`, true)
	}
	state := master("torus:3,hosts=1")
	f.Fuzz(func(t *testing.T, method, path, authorization, body string, owner bool) {
		request, err := http.NewRequest(method, "http://weft"+path, strings.NewReader(body))
		if err != nil {
			return
		}
		request.Header.Set("Authorization", authorization)
		backend, answer := &frozen{state: state}, httptest.NewRecorder()
		(&handler{Backend: backend, owner: owner}).routes().ServeHTTP(answer, request)
		if !owner && (backend.changes > 0 || answer.Code == http.StatusOK && strings.Contains(answer.Body.String(), "Default")) {
			t.Errorf("a stranger made %d changes, and saw: %s", backend.changes, answer.Body)
		}
		if answer.Code >= 400 && (backend.changes > 0 || !json.Valid(answer.Body.Bytes())) {
			t.Errorf("status %d after %d changes: %s", answer.Code, backend.changes, answer.Body)
		}
	})
}

func BenchmarkLargeAnswers(b *testing.B) {
	routes := (&handler{Backend: &frozen{state: master("fat-tree:11664")}}).routes()
	for _, path := range []string{"/v1/status", "/v1/path?from=H0&to=H11663", "/v1/fabric", "/v1/counters", "/metrics", "/metrics/ports"} {
		b.Run(strings.ReplaceAll(path, "/", " "), func(b *testing.B) {
			for b.ReportAllocs(); b.Loop(); {
				answer := httptest.NewRecorder()
				answer.Body = nil
				routes.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
			}
		})
	}
}
