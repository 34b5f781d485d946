package hosts

import (
	"os"
	"path/filepath"
	"testing"
)

func readText(t *testing.T, text string) ([]Host, error) {
	path := filepath.Join(t.TempDir(), "hosts")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadFile(path)
}

func TestLines(t *testing.T) {
	for text, want := range map[string]Host{
		"a":                             {Name: "a"},
		"\ufeff# hosts\r\na:4\r\n":      {Name: "a", Slots: 4},
		" a\tSLOTS = 4 max-slots=8 # x": {Name: "a", Slots: 4},
		"::1 slots=2":                   {Name: "::1", Slots: 2},
		"[::1]:3":                       {Name: "::1", Slots: 3},
	} {
		if got, err := readText(t, text); err != nil || len(got) != 1 || got[0].Name != want.Name || got[0].Slots != want.Slots {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "# none", "a 4", "a slots=0", "a:", ":4", "slots=4", "a slots=4 b slots=4x"} {
		if got, err := readText(t, text); err == nil {
			t.Errorf("%q gives %v", text, got)
		}
	}
}

func FuzzHosts(f *testing.F) {
	f.Add("a:4,[::1]:2")
	f.Add("a slots=4\nb")
	f.Fuzz(func(t *testing.T, text string) {
		listed, _ := ParseList(text, "-H")
		read, _ := readText(t, text)
		for _, host := range append(listed, read...) {
			if host.Name == "" || host.Source == "" || host.Slots < 0 || host.Slots > maxSlots {
				t.Errorf("got %+v", host)
			}
		}
	})
}
