package wire

import (
	"reflect"
	"strings"
	"testing"
)

func FuzzMessage(f *testing.F) {
	f.Add(Message{Abort, []int{-1}, "two\nlines"}.Encode())
	f.Add([]byte("finalize x\n"))
	f.Fuzz(func(t *testing.T, packet []byte) {
		if m, err := Decode(packet); err == nil {
			if again, err := Decode(m.Encode()); err != nil || !reflect.DeepEqual(again, m) {
				t.Errorf("%+v came back as %+v, %v", m, again, err)
			}
		}
	})
}

func FuzzBrood(f *testing.F) {
	m, _ := (&Brood{"port", "/", []Command{{[]string{"a", ""}, 2, [][2]string{{"k", "v"}}}, {[]string{"b"}, 0, nil}}}).Message()
	f.Add(m.Encode())
	f.Fuzz(func(t *testing.T, packet []byte) {
		m, _ := Decode(packet)
		if b, err := ReadBrood(m); err == nil {
			m, _ = b.Message()
			if again, err := ReadBrood(m); err != nil || !reflect.DeepEqual(again, b) {
				t.Errorf("%+v came back as %+v, %v", b, again, err)
			}
		}
	})
}

func TestOtherVersionsAreRefusedByName(t *testing.T) {
	for want, m := range map[string]Message{
		"the launcher's Weft v9.1.0;":                {Welcome, []int{Version + 1}, "v9.1.0\nanything"},
		"the launcher's Weft of an earlier release;": {Welcome, []int{1, 0, 2, 0, 2, 0}, ""},
	} {
		if _, err := ReadPlace(m); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
