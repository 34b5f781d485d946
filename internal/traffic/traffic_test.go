package traffic

import (
	"bytes"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const sample = "weft-traffic 1\nrank 0 \"node1\"\nrank 1 node2\nflow 0 1 4096 2\nflow 1 0 18446744073709551615 1\nend\n"

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := &Matrix{[]string{"node1", "node2"}, []Flow{{0, 1, 4096, 2}, {1, 0, 1<<64 - 1, 1}}}
	for _, text := range []string{
		sample, "\ufeff" + sample, "My job\n\n" + sample, strings.ReplaceAll(sample, "\n", "\r\n\r\n"),
		strings.ReplaceAll(sample, " ", "\t"), strings.ReplaceAll(sample, "flow", "FLOW"),
		strings.ReplaceAll(sample, "\n", "\r"), strings.ReplaceAll(sample, "\n", " # rack 2\n"),
	} {
		if got, err := Read("job", strings.NewReader(text)); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
}

func TestBadFilesGetLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"<html>":                            `job: no line says "weft-traffic"`,
		"weft-traffic 2\n":                  "job:1: this Weft reads version 1",
		strings.TrimSuffix(sample, "end\n"): `job:5: no "end" follows`,
		sample + sample:                     `job:7: "weft-traffic 1" follows "end"`,
		"weft-traffic 1\nrank 1 a":          "job:2: expected rank 0",
		"weft-traffic 1\nflow 0 0 1 1":      "job:2: no line above gives the host of rank 0",
		"weft-traffic 1\nflow -1 0 1 1":     `job:2: "-1" is not a whole number`,
	} {
		if _, err := Read("job", strings.NewReader(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sample)
	f.Add(strings.Replace(sample, "node1", `a\x20#b`, 1))
	f.Fuzz(func(t *testing.T, text string) {
		m, err := Read("job", strings.NewReader(text))
		if err != nil {
			return
		}
		var written bytes.Buffer
		if err := m.Write(&written); err != nil {
			t.Fatal(err)
		}
		if again, err := Read("again", &written); err != nil || !cmp.Equal(m.Flows, again.Flows) || len(m.Hosts) != len(again.Hosts) {
			t.Errorf("%v came back as %v, %v", m, again, err)
		}
	})
}
