package pmi

import (
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// Otherwise a stranger could make a rank take itself for some rank's child, and run alone.
func TestAnAddressThatAnotherUserHoldsIsAnError(t *testing.T) {
	address := "@weft/rank/" + rand.Text()
	holder := stake("@launcher", address)
	defer unix.Close(holder.socket) //nolint:errcheck // it holds no data
	if err := whyTaken(address, os.Geteuid()); !errors.Is(err, errNotARank) {
		t.Errorf("held by the same user: %v", err)
	}
	if os.Geteuid() == 0 {
		if err := unix.Fchown(holder.socket, 4321, -1); err != nil {
			t.Fatal(err)
		}
	}
	if err := whyTaken(address, 1234); err == nil || !strings.Contains(err.Error(), "holds this rank's address") {
		t.Errorf("held by another user: %v", err)
	}
}
