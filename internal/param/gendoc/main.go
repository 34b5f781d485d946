// Command gendoc writes the manual page on tunables, from their declarations.
package main

import (
	_ "embed"
	"log"
	"os"
	"strings"
	"text/template"

	"github.com/weft/weft/internal/param"
)

//go:embed tunables.md.tmpl
var page string

func render() ([]byte, error) {
	code := func(names ...string) string {
		if strings.Join(names, "") == "" {
			return ""
		}
		return "`" + strings.Join(names, "`, `") + "`"
	}
	functions := template.FuncMap{"code": code, "list": func(names []string) string { return code(names...) }}
	var text strings.Builder
	err := template.Must(template.New("").Funcs(functions).Parse(page)).Execute(&text, map[string]any{"All": param.All(), "Inert": param.Inert()})
	return []byte(text.String()), err
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: gendoc FILE")
	}
	text, err := render()
	if err == nil {
		err = os.WriteFile(os.Args[1], text, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
