package partition

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/ib/mad"
)

func TestGrammar(t *testing.T) {
	host := Member{GUID: 0x12, Type: mad.Adapter}
	self := Member{GUID: 0x13, Type: mad.Adapter, Self: true}
	for _, c := range []struct {
		text string
		who  Member
		both bool
		want []uint16
	}{
		{"", host, false, []uint16{0x7fff}},
		{"Default=0x7fff: ALL=limited;", self, false, []uint16{0xffff}},
		{"Default=0xffff , ipoib : ALL = full ;", host, false, []uint16{0xffff}},
		{"Default: ALL=full", host, false, []uint16{0xffff}},
		{"a=0x8001: 18=full; b=2: 0x12=limi; c=3: 0x13;", host, false, []uint16{0x7fff, 0x8001, 2}},
		{"a=1: ALL_SWITCHES; b=2: ALL_CAS; c=3: ALL_ROUTERS; d=4: SELF; e=5:; f=6: NONE;", host, false, []uint16{0x7fff, 2}},
		{"a=1: ALL_ROUTERS=full;", Member{Type: mad.Router}, false, []uint16{0x7fff, 0x8001}},
		{"a=1: 0x12=full;\nb=1: ALL=limited;", host, false, []uint16{0x7fff, 1}},
		{"a=1: ALL=limited, 0x12=full;", host, false, []uint16{0x7fff, 0x8001}},
		{"a=1, defmember=full: 0x12; b=2: 0x12;", host, false, []uint16{0x7fff, 0x8001, 2}},
		{"a=1 : defmember=full : 0x11,\n 0x12;", host, false, []uint16{0x7fff, 0x8001}},
		{"a=1:\n0x11\n0x12 # no commas\n;", host, false, []uint16{0x7fff, 1}},
		{"a=1: ALL=both;", host, false, []uint16{0x7fff, 0x8001}},
		{"a=1: ALL=both;", host, true, []uint16{0x7fff, 0x8001, 1}},
		{"a=1: ALL; b=2, indx0: 0x12=full;", host, false, []uint16{0x8002, 0x7fff, 1}},
		{"a=1: ALL=full, 0x12=limited;", host, true, []uint16{0x7fff, 1}},
		{"Default: ALL=full;", host, true, []uint16{0xffff}},
		{"Default: ALL=both;", self, true, []uint16{0xffff, 0x7fff}},
		{"a=1, indx0: ALL; a=1: 0x12=full;", host, false, []uint16{0x7fff, 0x8001}},
		{"0x20: ALL; =0x21: ALL;", host, false, []uint16{0x7fff, 0x20, 0x21}},
		{"auto: ALL; secret=1: SELF; auto: 0x12=full;", host, false, []uint16{0x7fff, 0x8002}},
		{"A=0X1A,IPoIB,DefMember=FULL:\tall;\r\n\r\n# end\r\n", host, false, []uint16{0x7fff, 0x801a}},
	} {
		policy, err := Parse("p", c.text)
		if err != nil {
			t.Errorf("%q: %v", c.text, err)
		} else if got := policy.Keys(c.who, c.both).List; !slices.Equal(got, c.want) {
			t.Errorf("%q gives %#x, want %#x", c.text, got, c.want)
		}
	}
}

func TestGroups(t *testing.T) {
	policy, err := Parse("p", `a=0x10, ipoib, rate=7, mtu=5, scope=2, scope=5:
		mgid=ff12:601b::16, sl=1 # takes the partition's key
		mgid=ff12::1,Q_Key=0xDEADBEEF,rate=3,mtu=2,TClass=4,FlowLabel=9
		ALL=full;`)
	if err != nil {
		t.Fatal(err)
	}
	want := "[{ff12:401b:8010::ffff:ffff 7 5 0 0 2843 0 36} {ff12:601b:8010::16 7 5 1 0 2843 0 36} {ff12::1 3 2 0 4 3735928559 9 36}]"
	if got := fmt.Sprint(policy.Partitions[1].Groups); got != want {
		t.Errorf("got %s", got)
	}
}

func TestFaultsGiveLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"a=1 ALL;":                           "p:1: expected ':'",
		"\na=0x10000: ALL;":                  "p:2: P_Key",
		"a=: ALL;":                           "p:1: partition \"a\" has no P_Key",
		"a=1,ipiob: ALL;":                    `p:1: unknown flag "ipiob"`,
		"a=1,mtu=2048: ALL;":                 "p:1: mtu:",
		"a=1: ALL=;":                         "p:1: membership",
		"a=1:\n\n0x1 0x2;":                   "p:3: \"0x1 0x2\" is not a port GUID",
		"a=1: 0002001234500001;":             "write 0x",
		"a=1: ALL\nb=2: ALL;":                "p:2: \"b\" is not a port GUID",
		"a=1: 0x1\n0x2: ALL;":                "line 1 lack its ';'",
		"a=1: mgid=fe80::1\n;":               "p:1: mgid",
		"a=1:\nmgid=ff12:401b:2::1;":         "p:2: the IP group",
		"a=1,ipoib:mgid=ff12:401b::1,mtu=5;": "rate and MTU",
	} {
		if _, err := Parse("p", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestArrangeMovesNothingThatStays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.SampledFrom([]uint16{1, 2, 3, 4, 5, 0x8001, 0x8002, 0x8006, 0x7fff, 0xffff})
		present := rapid.SliceOfN(rapid.OneOf(key, rapid.Just[uint16](0)), 0, 8).Draw(t, "present")
		keys := Keys{List: rapid.SliceOfNDistinct(key, 1, 8, rapid.ID).Draw(t, "keys")}
		table, noRoom := keys.Arrange(present)

		placed := slices.DeleteFunc(slices.Concat(table, noRoom), func(key uint16) bool { return key == 0 })
		if !slices.Equal(slices.Sorted(slices.Values(placed)), slices.Sorted(slices.Values(keys.List))) ||
			len(noRoom) != max(0, len(keys.List)-len(present)) {
			t.Fatalf("table %#x, no room for %#x", table, noRoom)
		}
		for _, key := range keys.List {
			if i := slices.Index(present, key); i >= 0 && table[i] != key {
				t.Fatalf("%#x moved: %#x", key, table)
			}
		}
		if again, _ := keys.Arrange(table); !slices.Equal(again, table) {
			t.Fatalf("%#x then became %#x", table, again)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("a=1,ipoib,indx0,defmember=both:\nmgid=ff12:401b::1,sl=1\nALL,0x12=full; b : SELF")
	f.Fuzz(func(t *testing.T, text string) {
		policy, err := Parse("p", text)
		if err != nil {
			return
		}
		if policy.Open || !slices.Contains(policy.Keys(Member{Self: true}, false).List, 0xffff) {
			t.Error("the policy is open, or shuts out the manager")
		}
	})
}
