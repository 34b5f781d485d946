package daemon

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/spf13/pflag"

	"github.com/weft/weft/internal/ib/manager/settings"
)

func FuzzReplay(f *testing.F) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	settings.AddFlags(flags)
	f.Setenv("OSM_CACHE_DIR", "")
	path := filepath.Join(f.TempDir(), "events")
	err := Run(Config{
		Load: func() (*settings.Settings, error) { return settings.Load(flags, true) },
		Once: true, Sim: "random:3,hosts=1,degree=2", SimFaults: "loss=0.05,duplicate=0.1",
		Record: path, RecordLimit: 1 << 20, Stdout: io.Discard, Stderr: io.Discard,
	})
	if err != nil {
		f.Fatal(err)
	}
	record, err := os.ReadFile(path)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(record)
	header := bytes.Index(record, []byte("}\n")) + 2
	f.Fuzz(func(t *testing.T, data []byte) {
		// Whatever else is refused, a record that is only cut short must replay.
		if err := Replay(bytes.NewReader(data), io.Discard); err != nil && len(data) >= header && bytes.HasPrefix(record, data) {
			t.Error(err)
		}
	})
}
