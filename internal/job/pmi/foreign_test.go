package pmi

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"unsafe"
)

func TestMapping(t *testing.T) {
	for text, want := range map[string]string{
		"(vector,(0,1,4),(1,2,1))": "[0 0 0 0 1 2]",
		"(vector,(0,2,1))":         "[0 1 0 1 0 1]",
		"(vector,(3,2,4))":         "[0 0 0 0 1 1]",
		"":                         "[]",
		"(vector,(0,0,1))":         "[]",
		"(vector,(0,1,4),(1,2":     "[]",
	} {
		var got []int
		for m := readMapping(text, 6); m != nil && len(got) < 6; {
			got = append(got, m.Of(len(got)))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%q gives %v, want %s", text, got, want)
		}
	}
}

func FuzzMapping(f *testing.F) {
	f.Add("(vector,(0,1,4),(1,2,1))")
	f.Fuzz(func(t *testing.T, text string) {
		if m := readMapping(text, 9); m != nil && (m.Size() != 9 || m.Of(0) != 0 || m.Count() > 9) {
			t.Errorf("got %v", m)
		}
	})
}

func TestPMIxAgreesWithItsHeader(t *testing.T) {
	flags, err := exec.Command("pkg-config", "--cflags", "pmix").Output()
	if err != nil && os.Getenv("WEFT_REQUIRE_PEERS") == "1" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("no header of PMIx: ", err)
	}
	source := "#include <stddef.h>\n#include <pmix.h>\n"
	for fact, value := range map[string]uintptr{
		"sizeof(pmix_proc_t)": unsafe.Sizeof(pmixProc{}), "offsetof(pmix_proc_t, rank)": unsafe.Offsetof(pmixProc{}.rank),
		"sizeof(pmix_value_t)": unsafe.Sizeof(pmixValue{}), "offsetof(pmix_value_t, data)": unsafe.Offsetof(pmixValue{}.data),
		"sizeof(pmix_info_t)": unsafe.Sizeof(pmixInfo{}), "offsetof(pmix_info_t, value)": unsafe.Offsetof(pmixInfo{}.value),
		"offsetof(pmix_byte_object_t, size)": 8, "PMIX_RANK_WILDCARD": pmixWholeJob, "PMIX_GLOBAL": pmixGlobal,
		"PMIX_BOOL": pmixBool, "PMIX_STRING": pmixString, "PMIX_UINT32": pmixUint32, "PMIX_BYTE_OBJECT": pmixByteObject,
	} {
		source += fmt.Sprintf("_Static_assert((%s) == %d, %q);\n", fact, value, fact)
	}
	compile := exec.Command("cc", append(strings.Fields(string(flags)), "-fsyntax-only", "-x", "c", "-")...)
	compile.Stdin = strings.NewReader(source)
	if output, err := compile.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
