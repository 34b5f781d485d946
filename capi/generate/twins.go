package main

import (
	"fmt"
	"strings"

	"github.com/weft/weft/capi/table"
)

func writeTwins(entries []entry, targets map[string]target) []byte {
	t := goFile()
	t.line("import (\n%q\n%q\n)\n", module+"/capi/trampoline", module+"/internal/sys")
	hot := hotEntries(entries)
	t.line("// twins returns the code of each hot entry's twin.")
	t.line("func twins() [hotEntries]uintptr {\nreturn [...]uintptr{")
	for _, e := range hot {
		t.line("trampoline.Code(%s),", e.Twin(e.large))
	}
	t.line("}\n}\n\nconst hotEntries = %d", len(hot))
	t.line("\n// The entries that have a short cut.\nconst (")
	for i, e := range shortcutEntries(entries) {
		t.line("shortcut%s = %d", e.GoName(), i)
	}
	t.line("shortcutEntries = %d\n)", len(shortcutEntries(entries)))
	for _, e := range hot {
		if e.Is(table.Direct) {
			writeDirectTwin(t, e, targets[e.Target])
		} else if !e.large {
			writeWords(t, e)
		}
	}
	return t.Bytes()
}

// writeDirectTwin writes the twin that does what a thunk does, but declines where that fails.
func writeDirectTwin(t *text, e entry, target target) {
	t.line("\nfunc %s(w *[%d]uintptr) token {", e.Twin(e.large), len(e.Params))
	var refusals, ins, outs []string
	for i, p := range e.Params {
		value, refusal := decodeHot(i, p, e.large)
		t.line("a%d := %s", i, value)
		if refusal != "" {
			refusals = append(refusals, refusal)
		}
		if isOut(p) {
			outs = append(outs, fmt.Sprint(i))
		} else {
			ins = append(ins, fmt.Sprint("a", i))
		}
	}
	if len(refusals) > 0 {
		t.line("if %s {\nreturn declined\n}", strings.Join(refusals, " || "))
	}
	var results []string
	for _, i := range outs {
		results = append(results, "r"+i)
	}
	invocation, fails := invoke(e.Function, target, ins, "")
	switch {
	case e.Form == table.Deriving:
		t.line("%s := tryDerive(%t, %s\nif %[1]s == 0 {\nreturn declined\n}", results[0], e.large, strings.TrimPrefix(invocation, "c.derive("))
	case fails == byFlaw:
		t.line("%s := %s\nif flaw.Found() {\nreturn declined\n}", strings.Join(append(results, "flaw"), ", "), invocation)
	case len(results) > 0:
		t.line("%s := %s", strings.Join(results, ", "), invocation)
	default:
		t.line("%s", invocation)
	}
	for _, i := range outs {
		t.line("a%s.set(r%[1]s)", i)
	}
	t.line("return finished\n}")
}

// decodeHot returns a parameter's value, and the condition under which its codec would reject it.
func decodeHot(i int, p table.Param, large bool) (value, refusal string) {
	word, codec := fmt.Sprintf("w[%d]", i), strings.Replace(p.Kind.Codec, "c.counts()", fmt.Sprintf("width(%t)", large), 1)
	pointer, null := p.Direction == table.Out || p.Direction == table.InOut, word+" == 0"
	switch {
	case p.Direction == table.Array || p.Direction == table.InOutArray:
		return fmt.Sprintf("%s.array(%s, %q)", codec, word, p.Name), ""
	case p.Kind.Word == "handle" && p.Direction == table.In:
		return fmt.Sprintf("%s.get(handle(%s))", codec, word), fmt.Sprintf("a%d == nil", i)
	case p.Kind.Word == "handle" && isOut(p):
		return "sys.At[handleCell](" + word + ")", null
	case codec == "statuses" && p.Direction == table.In:
		return "sys.At[status](" + word + ")", null
	case p.Kind.Word == "int64" && pointer:
		return "number{" + word + ", " + codec + "}", null
	case (codec == "ints" || codec == "flags") && pointer:
		return "sys.At[" + strings.TrimSuffix(codec, "s") + "Cell](" + word + ")", null
	case p.Direction == table.In:
		return fmt.Sprintf("%s.in(%s, %q)", codec, word, p.Name), ""
	}
	panic(fmt.Sprintf("no Direct function can have a parameter such as %s", p.Name))
}

// writeWords declares the argument of a twin that is written by hand.
func writeWords(t *text, e entry) {
	t.line("\n// words%s is the arguments of MPI_%s, as the front packs them.", e.GoName(), e.Name)
	t.line("type words%s struct {", e.GoName())
	for _, p := range e.Params {
		word := p.Kind.Word
		if p.Direction != table.In && p.Direction != table.Optional {
			word = "*" + p.Kind.Cell
		}
		t.line("%s %s", p.Name, word)
	}
	t.line("}")
}
