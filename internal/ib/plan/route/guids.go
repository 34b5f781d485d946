package route

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/lines"
)

// ReadGUIDs parses an OpenSM root GUID file: a GUID at the start of each line,
// and comments after '#'.
func ReadGUIDs(name string, r io.Reader) ([]uint64, error) {
	guids := []uint64{} // not nil, so that an empty file is reported when it is used
	err := lines.Read(name, r, func(_ int, line string) error {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		if len(words) == 0 {
			return nil
		}
		guid, err := parseGUID(words[0])
		guids = append(guids, guid)
		return err
	})
	if err != nil {
		return nil, err
	}
	return guids, nil
}

func parseGUID(word string) (uint64, error) {
	guid, err := strconv.ParseUint(word, 0, 64)
	// OpenSM would read a leading zero as octal, which nobody means.
	if err != nil || word[0] == '0' && !strings.HasPrefix(strings.ToLower(word), "0x") {
		return 0, fmt.Errorf("%.40q is not a GUID such as 0x0002c90300a1b2c3", word)
	}
	return guid, nil
}
