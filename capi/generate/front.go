package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/capi/table"
)

func writeEntryNumbers(entries []entry) []byte {
	var t text
	t.line("/* %s */\n", notice)
	t.line("#define WEFT_FINGERPRINT %#xu", fingerprint(entries))
	t.line("#define WEFT_HOT_ENTRIES %d\n", len(hotEntries(entries)))
	t.line("enum weft_entry {")
	for _, e := range entries {
		t.line("    ENTRY_%s,", e.name())
	}
	t.line("    WEFT_ENTRIES\n};\n")
	var numbers, generals []string
	for _, e := range shortcutEntries(entries) {
		t.line("__attribute__((visibility(\"hidden\"))) %s;", e.prototype("weft_general_"))
		numbers, generals = append(numbers, "SHORTCUT_"+e.name()), append(generals, "weft_general_"+e.symbol())
	}
	t.line("enum { %s, WEFT_SHORTCUTS };", strings.Join(numbers, ", "))
	t.line("#define WEFT_GENERALS {%s}", strings.Join(generals, ", "))
	return t.Bytes()
}

func writeEntryNames(entries []entry) []byte {
	var t text
	t.line("/* %s */\n\n#include \"front.h\"\n", notice)
	t.line("const char weft_entry_names[] =")
	for _, e := range entries {
		t.line(`    "%s\0"`, e.symbol())
	}
	t.line("    ;")
	return t.Bytes()
}

func writeFront(entries []entry) []byte {
	var t text
	t.line("/* %s */\n\n#include \"local.h\"", notice)
	for _, e := range entries {
		if e.hasShortcut() {
			writeShortcut(&t, e)
		} else {
			t.line("\nWEFT_EXPORT %s {", e.prototype("P"))
			writeBody(&t, e)
		}
		t.line("}")
		t.line("WEFT_ALIAS(%s);", e.symbol())
	}
	return t.Bytes()
}

func writeShortcut(t *text, e entry) {
	var names []string
	for _, p := range e.Params {
		names = append(names, p.Name)
	}
	t.line("\n__attribute__((noinline)) %s {", e.prototype("weft_general_"))
	writeBody(t, e)
	t.line("}\nWEFT_EXPORT %s {", e.prototype("P"))
	t.line("    return WEFT_SHORTCUT(%s, %s);", e.name(), strings.Join(names, ", "))
}

// attempt returns the C that tries a hot entry's fast path, and then its full one.
func (e entry) attempt(words []string) string {
	call := "(ENTRY_" + e.name() + ", (uintptr_t[]){" + strings.Join(words, ", ") + "})"
	switch {
	case e.Fact > 0 && !e.large:
		two, three := len(words) == 3, append(slices.Clip(words), "0")[:3]
		return fmt.Sprintf("weft_recall(ENTRY_%s, SHEET_%s, %d, %t, %s)", e.name(), e.Params[0].Kind.Codec, e.Fact-1, two, strings.Join(three, ", "))
	case slices.ContainsFunc(e.Params, func(p table.Param) bool { return p.Name == "attribute_val" }):
		return "weft_try_unless_fortran" + call
	}
	return "weft_try" + call
}

func writeBody(t *text, e entry) {
	var names, words, nulls []string
	for _, p := range e.Params {
		if p.Kind.Codec == "" {
			continue
		}
		names, words = append(names, p.Name), append(words, "(uintptr_t)"+p.Name)
		if p.Direction == table.Out {
			nulls = append(nulls, "!"+p.Name)
		}
	}
	if len(words) == 0 {
		words = []string{"0"}
	}
	arguments := "ENTRY_" + e.name() + ", (uintptr_t[]){" + strings.Join(words, ", ") + "}"
	switch {
	case e.Is(table.Local):
		if len(nulls) > 0 { // the core reports the error
			t.line("    if (%s) return weft_call(%s, WEFT_DECLINED);", strings.Join(nulls, " || "), arguments)
		}
		t.line("    return (%s)%s(%s);", e.Returns, e.Target, strings.Join(names, ", "))
	case e.hot():
		t.line("    return %s;", e.attempt(words))
	default:
		t.line("    return weft_call(%s, WEFT_DECLINED);", arguments)
	}
}
