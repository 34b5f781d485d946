package fabric

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

const (
	mKey, oldMKey = 0x7a11ab1e0ddba115, 0x0badcafe5ca1ab1e
	smKey, saKey  = 0x5eed5eedfee1600d, 0x600dd00dca5cade5
)

// hasNoKey looks for each key as a number in text, and as bytes in either order.
func (s *site) hasNoKey(what, text string) {
	s.t.Helper()
	digits := strings.NewReplacer(" ", "", "\n", "").Replace(strings.ToLower(text))
	for _, key := range []uint64{mKey, oldMKey, smKey, saKey} {
		if strings.Contains(digits, fmt.Sprintf("%x", key)) || strings.Contains(digits, fmt.Sprint(key)) ||
			strings.Contains(text, string(binary.BigEndian.AppendUint64(nil, key))) || strings.Contains(text, string(binary.LittleEndian.AppendUint64(nil, key))) {
			s.t.Errorf("%s holds the key %#x", what, key)
		}
	}
	if text == "" {
		s.t.Errorf("%s is empty", what)
	}
}

func (s *site) mode(name string) os.FileMode {
	info, err := os.Stat(filepath.Join(s.dir, name))
	s.check(err)
	return info.Mode().Perm()
}

func TestKeysStayOutOfAllThatOthersCanRead(t *testing.T) {
	s := newSite(t).needs("saquery", "smpdump").withSim(tree)
	keys := func(m uint64) string {
		return fmt.Sprintf("m_key %#x\nm_key_protection_level 1\nsm_key %#x\nsa_key %#x\n", m, uint64(smKey), uint64(saKey))
	}
	s.write("keys", keys(oldMKey))
	s.check(s.startAs("weft", "H0", "-F", "keys", "-o").Wait()) // until then it has the port
	s.contains(s.read("H0/guid2mkey"), fmt.Sprintf("%x", oldMKey))

	s.write("keys", keys(mKey))
	first := s.startAs("weft", "H0", "-F", "keys", "-V", "--record", "first.events")
	s.awaitMaster("H0")
	s.try("ibportstate", "-y", fmt.Sprintf("%#x", oldMKey), "-D", "0,1,2", "1", "lid", "99") // the trap quotes its key
	first.awaitLog("had the wrong M_Key", 1)
	second := s.startAs("weft", "H20", "-F", "keys", "-p", "3", "-V", "--log_format", "json", "--record", "second.events")
	s.awaitMaster("H20")
	s.write("keys", keys(oldMKey)+fmt.Sprintf("sm_key %#xx\n", uint64(smKey)))
	second.signal(syscall.SIGHUP)
	second.awaitLog("keys:5: sm_key", 1)

	tool := s.on("H5")
	s.contains(tool.run("smpquery", "-y", fmt.Sprintf("%#x", mKey), "-K", "-D", "portinfo", "0,1", "0"), fmt.Sprintf("%x", mKey))
	for _, command := range []string{
		"smpdump -D 0,1,5,6,1 0x20", "smpdump -D 0,1,5,1,1 0x20", "smpdump 1 0x20", "smpquery -K -D portinfo 0,1 0",
		"saquery -K PIR", "saquery -K SMIR", "saquery -K -s",
	} {
		s.hasNoKey(command, tool.run(strings.Fields(command)...))
	}
	s.hasNoKey("the metrics", s.metrics("H20.sock"))
	s.hasNoKey("the status", s.outside().run(weft, "sm", "status", "--json", "--api", "H20.sock"))
	first.stop()
	second.stop()
	s.hasNoKey("the logs", first.log()+second.log())
	for _, name := range []string{"first.events", "second.events", "opensm-subnet.lst"} {
		if s.hasNoKey(name, s.read(name)); strings.HasSuffix(name, "events") {
			s.contains(s.outside().run(weft, "sm", "replay", name), "are the same")
		}
	}
	if book := s.read("H0/guid2mkey"); s.mode("H0/guid2mkey") != 0o600 || strings.Count(book, fmt.Sprintf("%x", mKey)) != 44 {
		t.Errorf("guid2mkey has mode %v, and holds:\n%s", s.mode("H0/guid2mkey"), book)
	}
}

func TestABadKeyIsNotQuoted(t *testing.T) {
	s := newSite(t)
	key := fmt.Sprintf("%#x", mKey)
	for _, line := range []string{"m_key " + key + "0", "sa_key " + key + " 1", "sm_key: " + key, "m_key" + key, "SM-Key " + key, "mkey " + key} {
		s.write("c", line+"\n")
		output, _ := s.try(weft, "sm", "--sim", tree, "-o", "-F", "c")
		s.contains(output, "c:1: ")
		s.hasNoKey(line, output)
	}
	output, _ := s.try(weft, "sm", "--sim", tree, "-o", "-k", key+"g")
	s.contains(output, "--smkey")
	s.hasNoKey("-k", output)

	s.write("c", "m_key 4096\n")
	s.write("template", "")
	s.run(weft, "sm", "-F", "c", "-k", "4096", "-c", "template")
	if keys := regexp.MustCompile(`(?m)^s?m_key .*`).FindAllString(s.read("template"), -1); s.mode("template") != 0o600 ||
		fmt.Sprint(keys) != "[sm_key 0x4096 m_key 0x1000]" {
		t.Errorf("mode %v, and %q", s.mode("template"), keys)
	}
}
