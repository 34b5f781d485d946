package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/capi/table"
)

const module = "github.com/weft/weft"

var codecMethods = map[table.Direction]string{
	table.In: "in", table.Optional: "optional", table.Nullable: "nullable", table.Out: "out",
	table.InOut: "inout", table.Array: "array", table.InOutArray: "array",
}

func goFile() *text {
	t := new(text)
	t.line("// %s\n\npackage face\n", notice)
	return t
}

func writeThunks(entries []entry, targets map[string]target) ([]byte, error) {
	t := goFile()
	t.line("import %q\n", module+"/internal/msg/comm")
	t.line("const fingerprint = %#x\n", fingerprint(entries))
	t.line("var entries = [...]entry{")
	for _, e := range entries {
		t.line("{%q, %t, %t, %t, %t},", e.symbol(), e.large, e.Is(table.Anytime|table.Local|table.Tool), e.Is(table.KeepsNoType), e.Is(table.Tool))
	}
	t.line("}\n")
	t.line("// dispatch calls each thunk directly, so that c stays on the stack.")
	t.line("func (c *call) dispatch() error {\nswitch c.number {")
	for number, e := range entries {
		if e.callsCore() {
			t.line("case %d:\nreturn thunk%s(c)", number, e.GoName())
		}
	}
	t.line("}\npanic(\"the front called an entry that has no thunk\")\n}")
	for _, e := range entries {
		if e.large || !e.callsCore() {
			continue
		}
		target, ok := targets[e.Target]
		if !ok && !e.Is(table.Local) {
			return nil, fmt.Errorf("MPI_%s: package face has no function %s", e.Name, e.Target)
		}
		writeThunk(t, e.Function, target)
	}
	return t.Bytes(), nil
}

func isOut(p table.Param) bool { return p.Direction == table.Out }

// callsCore reports whether the front can pass the call on. It passes on a local
// function only to have a null pointer reported.
func (e entry) callsCore() bool { return !e.Is(table.Local) || slices.ContainsFunc(e.Params, isOut) }

func decode(i int, p table.Param) string {
	return fmt.Sprintf("%s.%s(c.word(%d), %q)", p.Kind.Codec, codecMethods[p.Direction], i, p.Name)
}

func writeThunk(t *text, f table.Function, target target) {
	t.line("\nfunc thunk%s(c *call) error {", f.GoName())
	defer t.line("}")
	if f.Is(table.Local) {
		for i, p := range f.Params {
			if isOut(p) {
				t.line("%s", decode(i, p))
			}
		}
		t.line("return nil")
		return
	}

	if f.Is(table.Tool) {
		t.line("tools.Lock()\ndefer leaveTools()")
		if !f.Is(table.Anytime) {
			t.line("requireTools()")
		}
	}
	if f.Is(table.OnFiles) {
		t.line("c.target = &nullFile")
	}
	// The object with the error handler comes first, since the rest may fail.
	handler := slices.IndexFunc(f.Params, func(p table.Param) bool { return p.Kind.Handles && !isOut(p) })
	if handler >= 0 {
		t.line("a%d := %s", handler, decode(handler, f.Params[handler]))
		switch f.Params[handler].Direction {
		case table.InOut:
			t.line("c.target = &a%d.object.handled", handler)
		case table.Optional, table.Nullable:
			t.line("if a%d != nil {\nc.target = &a%[1]d.handled\n}", handler)
		default:
			t.line("c.target = a%d.handling()", handler)
		}
	}
	// A call that makes such an object from no other is given the handler.
	given := slices.IndexFunc(f.Params, func(p table.Param) bool { return p.Kind.Codec == "errhandlers" && p.Direction == table.In })
	made := slices.IndexFunc(f.Params, func(p table.Param) bool { return p.Kind.Handles && isOut(p) })
	if handler < 0 && given >= 0 && made >= 0 {
		handler = given
		t.line("a%d := %s", given, decode(given, f.Params[given]))
		t.line("c.target = unborn(&%s.handleKind, a%d)", f.Params[made].Kind.Codec, given)
	}
	var ins, outs []string
	for i, p := range f.Params {
		if i != handler {
			t.line("a%d := %s", i, decode(i, p))
		}
		if isOut(p) {
			outs = append(outs, fmt.Sprint("a", i))
		} else {
			ins = append(ins, fmt.Sprint("a", i))
		}
	}
	invocation, fails := invoke(f, target, ins, fmt.Sprint("a", handler))
	if len(outs) == 0 {
		if fails != never {
			t.line("return %s", fails.asError(invocation))
		} else {
			t.line("%s\nreturn nil", invocation)
		}
		return
	}
	results := strings.ReplaceAll(strings.Join(outs, ", "), "a", "r")
	switch fails {
	case byError:
		t.line("%s, err := %s\nif err != nil {\nreturn err\n}", results, invocation)
	case byFlaw:
		t.line("%s, flaw := %s\nif flaw.Found() {\nreturn flaw.Err()\n}", results, invocation)
	case never:
		t.line("%s := %s", results, invocation)
	}
	for _, out := range outs {
		t.line("%s.set(r%s)", out, out[1:])
	}
	t.line("return nil")
}

// invoke returns the expression that does a function's work.
func invoke(f table.Function, target target, ins []string, comm string) (expression string, fails failure) {
	var hints string
	if f.Form == table.Persistent {
		ins, hints = ins[:len(ins)-1], ins[len(ins)-1]
	}
	arguments := slices.Concat(f.Bound, ins)
	if target.takesCall {
		arguments = slices.Insert(arguments, 0, "c")
	}
	expression = f.Target + "(" + strings.Join(arguments, ", ") + ")"
	switch f.Form {
	case table.Deriving:
		return "c.derive(" + expression + ")", byError
	case table.Blocking:
		return "c.runCollective(" + comm + ", " + expression + ")", byError
	case table.Nonblocking:
		return "c.startCollective(" + comm + ", " + expression + ")", byError
	case table.Persistent:
		return "c.initCollective(" + comm + ", " + expression + ", " + hints + ")", byError
	}
	return expression, target.fails
}

func writeConstants() []byte {
	t := goFile()
	var named text
	for _, family := range table.AllConstants() {
		t.line("// %s.\nconst (", family.Title)
		for _, c := range family.Values {
			t.line("%s = %d", c.Name, c.Value)
			if family.Handle() {
				named.line("{%q, %s},", c.Name, c.Name)
			}
		}
		t.line(")\n")
	}
	t.line("var namedHandles = [...]namedHandle{\n%s}", named.String())
	return t.Bytes()
}
