package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/capi/table"
)

// addForeignFronts adds the functions of the other ABIs, which share one source, and
// the values of each.
func addForeignFronts(files map[string][]byte, entries []entry) {
	var hot, cold text
	for _, t := range []*text{&hot, &cold} {
		t.line("/* %s */\n\n#include \"../front/local.h\"\n#include \"translate.h\"", notice)
	}
	for _, e := range entries {
		switch {
		case e.Target == "statusToFortran" || e.Target == "statusFromFortran": // copies, in legacy.c
		case strings.HasPrefix(e.Target, "handle_"):
			writeConversions(&hot, e)
		case e.hot() && !e.large:
			writeTranslation(&hot, e)
		default:
			writeTranslation(&cold, e)
		}
	}
	files["foreign/hot_generated.c"], files["foreign/cold_generated.c"] = hot.Bytes(), cold.Bytes()
	for _, a := range table.ABIs() {
		files["foreign/"+a.Name+"/values_generated.h"] = writeValues(a)
		files["foreign/"+a.Name+"/mpi_generated.h"] = writeForeignHeader(a, entries)
	}
}

// foreignTypes replaces the standard's types by those of translate.h.
func foreignTypes(c string) string {
	return strings.ReplaceAll(handleType.ReplaceAllStringFunc(c, func(name string) string {
		if name == "MPI_File" {
			return "abi_file"
		}
		return "abi_handle"
	}), "MPI_Status *", "abi_status *")
}

func define(t *text, e entry) {
	_, params, _ := strings.Cut(e.prototype(""), "(")
	t.line("\nDEFINE(%s, %s, (%s) {", foreignTypes(e.Returns), e.symbol(), foreignTypes(params))
}

// fortranName gives MPI_Comm_toint and MPI_Comm_fromint their older names.
var fortranName = strings.NewReplacer("_toint", "_c2f", "_fromint", "_f2c")

func writeConversions(t *text, e entry) {
	for _, e.Name = range []string{e.Name, fortranName.Replace(e.Name)} {
		if define(t, e); e.Target == "handle_to_int" {
			t.line("    return number_of(%s_in(%s));\n}", meaningOf(e.Function, e.Params[0]), e.Params[0].Name)
		} else {
			t.line("    return handle_numbered(%s, %s_numbered);\n}", e.Params[0].Name, e.Returns)
		}
	}
}

// translation is the C that surrounds a call of the standard's form.
type translation struct{ before, words, after []string }

func (x *translation) add(before, word, after string) {
	x.before, x.words, x.after = append(x.before, before), append(x.words, word), append(x.after, after)
}

func (x *translation) param(f table.Function, p table.Param) {
	meaning, length := meaningOf(f, p), lengthOf(f, p)
	// In a pattern, $ is the parameter, @ its twin for the core, # its length and ~ its meaning.
	add := func(before, word, after string) {
		r := strings.NewReplacer("$", p.Name, "@", "our_"+p.Name, "#", length, "~", meaning)
		x.add(r.Replace(before), r.Replace(word), r.Replace(after))
	}
	cell, written := "int", p.Direction == table.InOutArray || strings.HasPrefix(p.Kind.Codec, "maybe")
	if slices.Contains([]string{"handle", "request", "message", "buffer"}, meaning) {
		cell = "intptr_t"
	}
	switch {
	case meaning == "" || slices.Contains(readByTheCore, p.Name):
		add("", "(uintptr_t)$", "")
	case meaning == "status" && length != "":
		add("struct scratch @;", "statuses_blank(&@, $, #)", "statuses_out(&@, $);")
	case meaning == "status" && p.Direction == table.Optional:
		add("struct status @;", "status_blank(&@, $)", "status_out(&@, $);")
	case p.Kind.C == "const MPI_Status *":
		add("struct status @;", "status_in(&@, $)", "")
	case meaning == "status":
		add("struct status @;", "status_in(&@, $)", "status_out(&@, $);")
	case meaning == "request" && written:
		add("struct scratch @;", "requests_in(&@, $, #)", "requests_out(&@, $);")
	case meaning == "request" && length != "":
		add("struct scratch @;", "requests_in(&@, $, #)", "release(&@);")
	case length != "" && cell == "int" && written:
		add("struct scratch @;", "ints_blank(&@, $, #)", "ints_out(&@, $, ~_out);")
	case length != "" && cell == "int":
		add("struct scratch @;", "ints_in(&@, $, #, ~_in)", "release(&@);")
	case length != "" && written:
		add("struct scratch @;", "handles_blank(&@, $, #)", "handles_out(&@, $);")
	case length != "":
		add("struct scratch @;", "handles_in(&@, $, #)", "release(&@);")
	case p.Kind.Codec == "pointers":
		add("intptr_t @ = UNSET;", "$ ? (uintptr_t)&@ : 0", "if (@ != UNSET) *(intptr_t *)$ = ~_out(@);")
	case p.Direction == table.InOut:
		add(cell+" @ = $ ? ~_in(*$) : 0, old_$ = @;", "$ ? (uintptr_t)&@ : 0", "if (@ != old_$) *$ = ~_out(@);")
	case meaning == "weights" || p.Direction != table.Out && !written && p.Direction != table.Array:
		add("", "~_in((intptr_t)$)", "")
	case p.Direction == table.Array || p.Direction == table.InOutArray:
		panic(fmt.Sprintf("MPI_%s: the length of %s is unknown", f.Name, p.Name))
	default:
		add(cell+" @ = UNSET;", "$ ? (uintptr_t)&@ : 0", "if (@ != UNSET) *$ = ~_out(@);")
	}
}

func writeTranslation(t *text, e entry) {
	if e.hasShortcut() {
		t.line("\n__attribute__((noinline)) %s {", e.prototype("weft_general_"))
		writeBody(t, e)
		t.line("}")
	}
	define(t, e)
	defer t.line("}")
	var x translation
	var names, nulls, typed []string
	for _, p := range e.Params {
		if p.Kind.Codec == "" {
			continue
		}
		x.param(e.Function, p)
		names, typed = append(names, p.Name), append(typed, "("+p.Kind.C+")"+x.words[len(x.words)-1])
		if isOut(p) {
			nulls = append(nulls, "!"+p.Name)
		}
	}
	if len(x.words) == 0 {
		x.words = []string{"0"}
	}
	arguments := "ENTRY_" + e.name() + ", (uintptr_t[]){" + strings.Join(x.words, ", ") + "}"
	call := "weft_call(" + arguments + ", WEFT_DECLINED)"
	switch {
	case e.Is(table.Local):
		if len(nulls) > 0 {
			t.line("    if (%s) return result_of(%s);", strings.Join(nulls, " || "), call)
		}
		t.line("    return (%s)%s(%s);", e.Returns, e.Target, strings.Join(names, ", "))
		return
	case e.hasShortcut():
		call = "WEFT_SHORTCUT(" + e.name() + ", " + strings.Join(typed, ", ") + ")"
		// The general function would otherwise take this one for the program.
		x.before, x.after = append(x.before, "uintptr_t site = weft_take_site();"), append(x.after, "weft_restore_site(&site);")
	case e.hot():
		call = e.attempt(x.words)
	}
	switch {
	case strings.HasSuffix(e.Name, "_get_attr") || e.Name == "Attr_get":
		x.after = append(x.after, "if (!code) attribute_out(key_in(keyval), attribute_val);")
	case strings.HasPrefix(e.Name, "Type_get_contents"):
		x.after = append(x.after, "if (!code) contents_out(handle_in(datatype), integers);")
	}
	finish := "return result_of(code);"
	if e.Is(table.Tool) {
		finish = "return tool_code_out(code);"
	}
	for _, statement := range slices.Concat(x.before, []string{"int code = " + call + ";"}, x.after, []string{finish}) {
		if statement != "" {
			t.line("    %s", statement)
		}
	}
}
