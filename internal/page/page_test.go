package page

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"testing"
)

func TestDataOfAnySizeIsAGzipFile(t *testing.T) {
	const quotes = 2
	for _, size := range []int{0, 300, mostStored - quotes, mostStored - quotes + 1, 1 << 17} {
		text := strings.Repeat("w", size)
		packed, err := Pack(text)
		if err != nil {
			t.Fatal(err)
		}
		reader, err := gzip.NewReader(bytes.NewReader(packed))
		if err != nil {
			t.Fatal(size, err)
		}
		if got, err := io.ReadAll(reader); err != nil || string(got) != `"`+text+`"` {
			t.Errorf("%d letters came back as %d bytes: %v", size, len(got), err)
		}
	}
}
