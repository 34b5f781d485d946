package wire

import (
	"reflect"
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
