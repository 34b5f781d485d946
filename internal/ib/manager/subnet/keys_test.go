package subnet_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/subnet"
)

func FuzzKeyBook(f *testing.F) {
	f.Add("0x0002c90300a1b2c3 0x00000000deadbeef\r\n\r\n0x2\t0x0000000000000000\n")
	f.Add("0x1 0x5ec2e7 0x3\n")
	f.Fuzz(func(t *testing.T, text string) {
		book, err := subnet.ParseKeyBook("file", text)
		if err != nil {
			if _, cause, _ := strings.Cut(err.Error(), " "); !strings.HasPrefix(cause, "expected a port GUID") {
				t.Errorf("the error may quote a key: %v", err)
			}
			return
		}
		if again, err := subnet.ParseKeyBook("file", string(book.Format())); err != nil || !maps.Equal(again, book) {
			t.Errorf("%v was read back as %v: %v", book, again, err)
		}
	})
}

func TestASealFitsOnlyItsKeyAndItsPorts(t *testing.T) {
	var sealed mad.Data
	subnet.Credential{From: 1, To: 2, Key: 3}.PutSealed(&sealed)
	if got := subnet.ParseCredential(&sealed); got != (subnet.Credential{From: 1, To: 2}) || !subnet.Sealed(&sealed, 3) || subnet.Sealed(&sealed, 4) {
		t.Errorf("%+v in %x", got, sealed)
	}
	for _, offset := range []int{7, 31, 63} { // sender, addressee and seal
		forged := sealed
		if forged[offset] ^= 1; subnet.Sealed(&forged, 3) {
			t.Errorf("byte %d is not sealed", offset)
		}
	}
}
