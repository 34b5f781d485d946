package cluster

import (
	"strings"
	"testing"
)

func TestDoctorSeesRDMA(t *testing.T) {
	// Two daemons on the guest stand for two hosts, and send each other a packet.
	output, status := inRig(t, "rxe-guest", `LOGINS=/dev/null weft doctor -H a,b --mca launch_agent ../../cmd/weft/testdata/remote-shell 2>&1 &&
		ulimit -l 64 && ! setpriv --bounding-set -ipc_lock weft doctor`)
	for _, want := range []string{"rxe0:1 RoCE", "hosts: 2, problems: 0, warnings: 0", "locked memory is limited to 64 KiB", "memlock unlimited"} {
		if status != 0 || !strings.Contains(output, want) {
			t.Fatalf("status %d, want %q in\n%s", status, want, output)
		}
	}
}
