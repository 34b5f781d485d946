package param

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unsafe"
)

func TestValues(t *testing.T) {
	for text, want := range map[string]int64{"0": 0, "4096": 4096, "0x1B": 27, "64k": 65536, "64 KB": 65536, "1.5MiB": 3 << 19, "2G": 2 << 30, "010": 10, "7b": 7} {
		set := Defaults()
		if err := set.Assign("unexpected_limit", text, "test"); err != nil || UnexpectedLimit.Get(set) != want {
			t.Errorf("%q gives %d, %v", text, UnexpectedLimit.Get(set), err)
		}
	}
	for _, text := range []string{"", "k", "-1", "0.5", "1,024", "1e3", "1x", "1.2.3k", "99999999999T", "0x"} {
		if err := Defaults().Assign("unexpected_limit", text, "test"); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
	set, err := LoadFrom([]string{"OMPI_MCA_mpi_yield_when_idle=0", "WEFT_ASYNC_PROGRESS=Off", "WEFT_TIMEOUT=1.5", "WEFT_KILL_GRACE=2m", "WEFT_FAST_CALLS="})
	if err != nil {
		t.Fatal(err)
	}
	if YieldWhenIdle.Get(set) != Off || AsyncProgress.Get(set) || !FastCalls.Get(set) ||
		Timeout.Get(set) != 1500*time.Millisecond || KillGrace.Get(set) != 2*time.Minute {
		t.Errorf("got %+v", set)
	}
}

func TestOpenMPIsPorts(t *testing.T) {
	const first, count = "OMPI_MCA_btl_tcp_port_min_v4=", "OMPI_MCA_btl_tcp_port_range_v4="
	for variables, want := range map[string][2]int{
		first + "50000":                  {50000, 15536},
		count + "100":                    {1024, 100},
		first + "50000 " + count + "100": {50000, 100},
		count + "100 " + first + "50000": {50000, 100},
		first + "65500 " + count + "100": {65500, 36},
		first + "9 WEFT_TCP_PORTS=7-8":   {7, 2},
	} {
		if set, err := LoadFrom(strings.Fields(variables)); err != nil || TCPPorts.Get(set) != want {
			t.Errorf("%s gives %+v, %v; want %v", variables, set, err, want)
		}
	}
	if _, err := LoadFrom([]string{first + "70000"}); err == nil || !strings.Contains(err.Error(), "btl_tcp_port_min_v4") {
		t.Errorf("a port past the last gives %v", err)
	}
}

func TestValuesAreCopied(t *testing.T) {
	memory := []byte("WEFT_BIND_TO=socket")
	set, err := LoadFrom([]string{unsafe.String(&memory[0], len(memory))})
	if err != nil {
		t.Fatal(err)
	}
	clear(memory)
	if _, source := set.Value(BindTo.Info); BindTo.Get(set) != "socket" || source != "WEFT_BIND_TO" {
		t.Errorf("got %q from %q", BindTo.Get(set), source)
	}
}

func TestNamesAreDistinct(t *testing.T) {
	seen := map[string]bool{}
	names := Inert()
	for _, info := range All() {
		names = append(append(names, info.Name), info.OpenMPI...)
	}
	for _, name := range names {
		if seen[name] || name != canonical(name) {
			t.Errorf("%s is declared twice, or cannot be typed", name)
		}
		seen[name] = true
	}
}

func loadText(t *testing.T, text string) (*Set, error) {
	path := filepath.Join(t.TempDir(), "params.conf")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return LoadFrom([]string{FileVariable + "=" + path})
}

func TestFileAsTyped(t *testing.T) {
	for _, text := range []string{"\ufeff# title\r\n\r\neager_limit=1k\r\n", "\r\r\tEAGER_LIMIT\t=\t'1 KiB'  # small", "pml = ob1\n\nbtl_sm_eager_limit = 1024"} {
		set, err := loadText(t, text)
		if err != nil {
			t.Fatal(err)
		}
		if _, source := set.Value(EagerLimit.Info); EagerLimit.Get(set) != 1024 || !strings.HasSuffix(source, "params.conf:3") {
			t.Errorf("%q gives %d from %s", text, EagerLimit.Get(set), source)
		}
	}
	for text, want := range map[string]string{"eager_limit 1k": ":1: want name = value", "\neagerlimit=1": ":2: no tunable", "\xff\xfee\x00": "not UTF-8"} {
		if _, err := loadText(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
	if _, err := LoadFrom([]string{FileVariable + "=/dev/zero"}); err == nil || !strings.Contains(err.Error(), "larger than 16MiB") {
		t.Errorf("an endless file gives %v", err)
	}
}

func FuzzFile(f *testing.F) {
	f.Add("eager_limit = 1.5k\ntimeout='3m'\nbtl=^sm")
	f.Fuzz(func(t *testing.T, text string) {
		set, err := loadText(t, text)
		if err != nil {
			if !strings.Contains(err.Error(), "params.conf") {
				t.Errorf("the error does not name the file: %v", err)
			}
		} else if limit := EagerLimit.Get(set); limit < 0 || limit > 1<<20 || Timeout.Get(set) < 0 {
			t.Errorf("out of range: %+v", set)
		}
	})
}
