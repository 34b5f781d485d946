package settings

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/internal/ib/conf"
	"github.com/weft/weft/internal/ib/manager/sm"
)

// managerTable has the settings for keys, and for living beside other managers.
func (s *Settings) managerTable() []setting {
	m := &s.Manager
	return []setting{
		{"sm_priority", "priority,p", "0", "`priority` among managers, 0 to 15", number(&m.Priority, 0, 15)},
		{"sm_key", "smkey,k", "0x1", "`key` by which managers know each other, in hex", hex(&m.Key)},
		{"allowed_sm_guids", "", null, "port GUIDs of the other managers; any with sm_key if there are none", guidList(&s.Peers)},
		{"sm_inactive", "inactive,I", "FALSE", "do nothing until a master says to stand by", truth(&m.Inactive)},
		{"sminfo_polling_timeout", "", "10000", "a standby outwaits a silent master for this many milliseconds", duration(&m.PollInterval, time.Millisecond, 1)},
		{"polling_retry_number", "", "4", "times this number", number(&m.PollRetries, 1, 1000)},
		{"sm_watch_interval", "", "250", "milliseconds between a standby's checks that the master's process lives", duration(&m.Watch, time.Millisecond, 1)},
		{"no_clients_rereg", "", "FALSE", "do not ask hosts to join their groups again under a new master", falsehood(&m.Reregister)},
		{"m_key", "", "0x0", "key without which ports refuse changes, in hex; 0 for none", hex(&m.MKey)},
		{"m_key_protection_level", "", "0", "1 also hides m_key from queries, and 2 refuses them", number(&m.MKeyLevel, 0, 3)},
		{"m_key_lease_period", "", "0", "seconds after which a port that has lost its manager shows m_key; 0 for never", lease(&m.MKeyLease)},
		{"m_key_lookup", "", "TRUE", "also use the keys that ports show, and those in guid2mkey", truth(&m.MKeyLookup)},
	}
}

// isKey reports whether a setting, or a line that may be meant for one, holds a secret.
func isKey(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "key") && !strings.Contains(name, "pkey") && !strings.HasPrefix(name, "m_key_")
}

var errBadKey = errors.New("the value is not a 64-bit number such as 0x0123456789abcdef")

// keyInFile returns a key of opensm.conf in hex. As in OpenSM, digits alone are
// read there as C reads them, although a flag's are hex.
func keyInFile(value string) string {
	if n, err := strconv.ParseUint(value, 0, 64); err == nil && strings.Trim(value, "0123456789") == "" {
		return fmt.Sprintf("%#x", n)
	}
	return value
}

// HasSecrets reports whether Format shows a key that is not a default.
func (s *Settings) HasSecrets() bool {
	for name, value := range s.values {
		var key uint64
		if isKey(name) && hex(&key)(value) == nil && key > sm.PublicKey {
			return true
		}
	}
	return false
}

func falsehood(to *bool) func(string) error {
	return func(value string) error {
		err := truth(to)(value)
		*to = !*to
		return err
	}
}

func lease(to *time.Duration) func(string) error {
	return func(value string) error {
		seconds, err := conf.Number(value, 0, math.MaxUint16)
		*to = time.Duration(seconds) * time.Second
		return err
	}
}

func guidList(to *[]uint64) func(string) error {
	return func(value string) error {
		if *to = nil; value == null {
			return nil
		}
		for word := range strings.FieldsSeq(strings.ReplaceAll(value, ",", " ")) {
			var guid uint64
			if err := hex(&guid)(word); err != nil {
				return err
			}
			*to = append(*to, guid)
		}
		if *to == nil {
			return errors.New("the list is empty")
		}
		return nil
	}
}
