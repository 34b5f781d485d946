package survey

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// WriteJSON encodes a value. It also escapes the characters that JSON allows and
// that a terminal would act on, since a node's description may hold them.
func WriteJSON(w io.Writer, value any, indent string) error {
	var encoded, safe bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", indent)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	for text := encoded.Bytes(); ; {
		at := bytes.IndexFunc(text, func(r rune) bool { return r > '~' && !unicode.IsPrint(r) })
		if at < 0 {
			_, err := io.Copy(w, io.MultiReader(&safe, bytes.NewReader(text)))
			return err
		}
		r, size := utf8.DecodeRune(text[at:])
		safe.Write(text[:at])
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
		text = text[at+size:]
	}
}
