package names

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/weft/weft/internal/job/pmi/wire"
)

func want(t *testing.T, r *Registry, what wire.Kind, service, port, outcome string) {
	t.Helper()
	got, err := r.Do(what, 1, service, port)
	if err != nil {
		got = "error: " + err.Error()
	}
	if !strings.Contains(got, outcome) || (err != nil) != strings.HasPrefix(outcome, "error") {
		t.Errorf("%s of %q gives %q, want %q", what, service, got, outcome)
	}
}

func TestNamesLastAsLongAsTheirPublisher(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "names")
	server, client := NewRegistry(dir), NewRegistry(dir)
	const service = "../ocean model\n"
	want(t, client, wire.NameLookup, service, "", "error: no running job")
	want(t, server, wire.NamePublish, service, "port\n1", "")
	want(t, client, wire.NameLookup, service, "", "port\n1")
	want(t, client, wire.NameUnpublish, service, "port\n1", "error: this job has not published")
	want(t, server, wire.NameUnpublish, service, "port 2", "error: this job has not published")
	for _, r := range []*Registry{client, server} {
		want(t, r, wire.NamePublish, service, "port 2", `error: "../ocean model\n" is published already`)
	}

	// This is all that SIGKILL does.
	_ = server.held[service].file.Close()
	want(t, client, wire.NameLookup, service, "", "error: no running job")
	want(t, client, wire.NamePublish, service, "2", "")
	want(t, NewRegistry(dir), wire.NameLookup, service, "", "2")
	_ = client.held[service].file.Close()

	later := NewRegistry(dir)
	want(t, later, wire.NamePublish, "other", "3", "")
	later.Withdraw(2)
	want(t, client, wire.NameLookup, "other", "", "3")
	later.Withdraw(1)
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("%v is left (%v)", left, err)
	}
}

func TestOnePublisherAtATime(t *testing.T) {
	dir := t.TempDir()
	var holders atomic.Int32
	var rivals sync.WaitGroup
	for range 8 {
		rivals.Go(func() {
			for range 30 {
				r := NewRegistry(dir)
				if _, err := r.Do(wire.NamePublish, 1, "a", "port"); err == nil {
					if holders.Add(1) > 1 {
						t.Error("two hold the name")
					}
					want(t, NewRegistry(dir), wire.NameLookup, "a", "", "port")
					holders.Add(-1)
				}
				r.Close()
			}
		})
	}
	rivals.Wait()
}

func TestDirectoryMustBePrivate(t *testing.T) {
	dir := t.TempDir()
	if err := os.Chmod(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	want(t, NewRegistry(dir), wire.NameLookup, "a", "", "error: "+dir+" belongs to another user, or others can write to it")
}
