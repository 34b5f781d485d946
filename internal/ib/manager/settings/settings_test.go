package settings

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/spf13/pflag"
)

func load(t *testing.T, text string, args ...string) (*Settings, error) {
	path := filepath.Join(t.TempDir(), "opensm.conf")
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	AddFlags(flags)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := flags.Parse(append(args, "-F", path)); err != nil {
		t.Fatal(err)
	}
	return Load(flags, false)
}

func TestFlagsOverrideTheFile(t *testing.T) {
	s, err := load(t, "\ufeffLMC\t2\r\nsweep_interval = 30 # seconds\r\nsm_priority 3\r\nlog_file \"/a b\"\r\nguid 0x1\r\n",
		"-p", "12", "-g", "0002c90300a1b2c3", "-N", "-v", "-e")
	if err != nil {
		t.Fatal(err)
	}
	m := s.Manager
	if m.LMC != 2 || m.SweepInterval != 30*time.Second || m.Priority != 12 || m.Enforcement != 0 || m.Timeout != 200*time.Millisecond ||
		s.GUID != 0x0002c90300a1b2c3 || s.LogFile != "/a b" || s.LogFlags != 7 || s.AppendLog || len(s.Ignored) > 0 {
		t.Errorf("%+v", s)
	}
}

func FuzzFile(f *testing.F) {
	f.Add("lmc 1\nqos TRUE\nrouting_engine ftree,updn\npart_enforce in\nguid 0x2\n")
	f.Fuzz(func(t *testing.T, text string) {
		first, err := load(t, text)
		if err != nil {
			return
		}
		if second, err := load(t, string(first.Format())); err != nil || second.Manager != first.Manager {
			t.Errorf("read back as %+v: %v", second, err)
		}
	})
}

func TestDefaultFilesAreFoundWhereEitherDistributionKeepsThem(t *testing.T) {
	debian, redHat := t.TempDir(), t.TempDir()
	defer func(dirs []string) { configDirs = dirs }(configDirs)
	configDirs = []string{debian, redHat}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	AddFlags(flags)
	for _, c := range []struct {
		dir, conf  string
		priority   uint8
		partitions string
	}{
		{t.TempDir(), "sm_priority 1", 0, ""},
		{redHat, "sm_priority 2\ntorus_config /etc/rdma/torus-2QoS.conf", 2, filepath.Join(redHat, "partitions.conf")},
		{debian, "sm_priority 3", 3, filepath.Join(debian, "partitions.conf")},
	} {
		for name, text := range map[string]string{"opensm.conf": c.conf, "partitions.conf": ""} {
			if err := os.WriteFile(filepath.Join(c.dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if s, err := Load(flags, false); err != nil || s.Manager.Priority != c.priority || s.PartitionFile != c.partitions || len(s.Ignored) > 0 {
			t.Errorf("%q: %+v, %v", c.conf, s, err)
		}
	}
}

func TestPartitionsThatAFlagNamesAreNeverOptional(t *testing.T) {
	if s, err := load(t, "", "-P", DefaultPartitions); err != nil || s.PartitionFile != DefaultPartitions {
		t.Errorf("%+v, %v", s, err)
	}
}
