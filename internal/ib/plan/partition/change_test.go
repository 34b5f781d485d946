package partition_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/plan/partition"
)

const inFile = "Default=0x7fff: ALL;\na=0x10, sl=3: 0x1=full, # first\n  0x2;\nauto: 0x1;\n"

func mustParse(t testing.TB, text string) *partition.Policy {
	t.Helper()
	policy, err := partition.Parse("file", text)
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func keysAfter(t *testing.T, file *partition.Policy, changes []partition.Change) string {
	t.Helper()
	policy, err := file.With(changes)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%x", policy.Keys(partition.Member{GUID: 1, Type: mad.Adapter}, false).List)
}

func TestChangesReplaceAddAndRemove(t *testing.T) {
	file := mustParse(t, inFile)
	var changes []partition.Change
	for _, step := range []struct{ define, remove, want string }{
		{want: "[7fff 8010 1]"},
		{define: "a: 0x1=limited", want: "[7fff 10 1]"},
		{define: "new, ipoib: ALL=full;", want: "[7fff 10 1 fffe]"},
		{define: "other=0x8005: 0x2; other: 0x1;", want: "[7fff 10 1 fffe 5]"},
		{define: "Default: ALL=full;", want: "[ffff 10 1 fffe 5]"},
		{remove: "auto", want: "[ffff 10 fffe 5]"},
		{remove: "0x8005", want: "[ffff 10 fffe]"},
		{remove: "a", want: "[ffff fffe]"},
	} {
		var err error
		if step.define != "" {
			changes, err = file.Define(changes, step.define)
		} else if step.remove != "" {
			changes, err = file.Remove(changes, step.remove)
		}
		if got := keysAfter(t, file, changes); err != nil || got != step.want {
			t.Fatalf("%+v: %s, %v", step, got, err)
		}
	}
	edited := mustParse(t, strings.NewReplacer("# first", "", "auto: 0x1", "auto: 0x1=full").Replace(inFile))
	current, overtaken := edited.Current(changes)
	if got := keysAfter(t, edited, current); got != "[ffff 8001 fffe]" || len(overtaken) != 1 {
		t.Errorf("after an edit of the file: %s, without %+v", got, overtaken)
	}
}

func TestAChangeKeepsAnOpenFabricOpenAndItsIPoIB(t *testing.T) {
	changes, err := partition.OpenPolicy().Define(nil, "a=1: 0x2;")
	if err != nil {
		t.Fatal(err)
	}
	policy, _ := partition.OpenPolicy().With(changes)
	if got := keysAfter(t, partition.OpenPolicy(), changes); got != "[ffff]" || policy.Open || len(policy.Partitions[0].Groups) != 1 {
		t.Errorf("%s, %+v", got, policy.Partitions[0])
	}
}

func TestBadChangesNameTheirCause(t *testing.T) {
	file := mustParse(t, inFile)
	for text, want := range map[string]string{
		" # nothing":               "is empty",
		"b: ALL;\nc: ALL;":         "definition:2: this begins a second partition",
		"b=1: ALL; b=2: ALL;":      "second partition",
		": ALL;":                   "needs a name or a P_Key",
		"a=0x11: ALL;":             `"a" has P_Key 0x0010`,
		"b=0x10: ALL;":             `belongs to partition "a"`,
		"b: ALL=fool;":             `membership "fool"`,
		"b=2: mgid=ff12:401b:3::1": "its partition has 0x0002",
		"b:" + strings.Repeat(" ", partition.MaxDefinition): "larger than 4 MiB",
	} {
		if _, err := file.Define(nil, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v", text, err)
		}
	}
	if _, err := file.Remove(nil, "b"); !errors.Is(err, partition.ErrUnknown) {
		t.Error(err)
	}
	if _, err := file.Remove(nil, "Default"); err == nil {
		t.Error("the default partition was removed")
	}
}

// A change that is accepted applies, alters no other partition, and reads back as itself.
func FuzzDefine(f *testing.F) {
	f.Add("b, ipoib, defmember=full: 0x1,\n mgid=ff12::1, sl=1\n SELF;")
	f.Add("0x10: ALL")
	file := mustParse(f, inFile)
	f.Fuzz(func(t *testing.T, text string) {
		changes, err := file.Define(nil, text)
		if err != nil {
			return
		}
		policy, err := file.With(changes)
		if err != nil {
			t.Fatal(err)
		}
		for i, part := range file.Partitions {
			if part.Key != changes[0].Key && policy.Partitions[i] != part {
				t.Errorf("%s has changed", part.Name)
			}
		}
		again, err := file.Define(changes, policy.Find(fmt.Sprint(changes[0].Key)).Definition)
		if err != nil || keysAfter(t, file, again) != keysAfter(t, file, changes) {
			t.Errorf("read back as %+v: %v", again, err)
		}
	})
}
