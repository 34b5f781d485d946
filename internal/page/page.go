// Package page makes self-contained HTML pages, and holds the styles and scripts that they share.
//
// No data is ever written as HTML. It travels as compressed JSON in base64, scripts show it as text, and the page's
// policy lets nothing run or load but what was built in.
package page

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"html"
	"io"
	"io/fs"
	"path"
	"strings"
)

//go:embed assets
var shared embed.FS

const frame = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src %s; script-src %s; img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s</title>
<link rel="icon" href="data:,">
<style>%s</style>
</head>
<body>
<noscript><p>This page needs JavaScript.</p></noscript>
%s<script id="data" type="application/gzip">%s</script>
<script type="module">%s</script>
</body>
</html>
`

// Write writes a page that shows the result of Pack. The folder "assets" of own holds body.html, style sheets and
// JavaScript modules. The modules are joined into one, with main.js last, so no two may declare the same name, each
// import takes one line, and only main.js may use another module while it loads.
func Write(w io.Writer, title string, own fs.FS, packed []byte) error {
	var style, script, main, body strings.Builder
	for _, files := range []fs.FS{shared, own} {
		names, err := fs.Glob(files, "assets/*")
		if err != nil {
			return err
		}
		for _, name := range names {
			content, err := fs.ReadFile(files, name)
			if err != nil {
				return err
			}
			switch {
			case path.Base(name) == "main.js":
				main.WriteString(withoutImports(content))
			case path.Ext(name) == ".js":
				script.WriteString(withoutImports(content))
			case path.Ext(name) == ".css":
				style.Write(content)
			case path.Ext(name) == ".html":
				body.Write(content)
			}
		}
	}
	css, js := asParsed(style.String()), asParsed(script.String()+main.String())
	_, err := fmt.Fprintf(w, frame, allow(css), allow(js), html.EscapeString(title), css, body.String(),
		base64.StdEncoding.EncodeToString(packed), js)
	return err
}

func withoutImports(module []byte) string {
	var kept strings.Builder
	for line := range bytes.Lines(module) {
		if !bytes.HasPrefix(line, []byte("import ")) {
			kept.Write(line)
		}
	}
	return kept.String()
}

// asParsed gives text the line ends with which a browser hashes it, however Git checked it out.
func asParsed(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func allow(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// Pack encodes a page's data.
func Pack(data any) ([]byte, error) {
	text, err := json.Marshal(data)
	if err != nil {
		return nil, err
	}
	if len(text) <= mostStored {
		return stored(text), nil
	}
	return Compress(text), nil
}

// Compress returns what the scripts' inflate undoes.
func Compress(raw []byte) []byte {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, 3) // higher levels cost much time and save little
	_, _ = w.Write(raw)                  // memory takes every write
	_ = w.Close()
	return out.Bytes()
}

// mostStored is small beside a page's scripts. A compressor's tables take a megabyte, and
// setting them up would be a good part of what profiling adds to a short job.
const mostStored = 8 << 10

// stored returns a gzip file of one block that is not compressed.
func stored(raw []byte) []byte {
	const header, lastBlock = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff", "\x01"
	le := binary.LittleEndian
	out := le.AppendUint16(le.AppendUint16([]byte(header+lastBlock), uint16(len(raw))), ^uint16(len(raw)))
	return le.AppendUint32(le.AppendUint32(append(out, raw...), crc32.ChecksumIEEE(raw)), uint32(len(raw)))
}
