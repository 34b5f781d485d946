package face

import (
	"math"

	"github.com/weft/weft/internal/msg/errs"
)

func commRevoke(m *communicator) error { return m.Revoke() }

func commIsRevoked(m *communicator) bool { return m.Revoked() }

func commShrink(m *communicator) (handle, error) { return m.begets(m.Shrink()) }

func commAgree(m *communicator, flag *intCell) error {
	agreed, err := m.Agree(int(*flag))
	if err == nil || errs.ClassOf(err) == errs.ProcFailed {
		flag.set(agreed)
	}
	return err
}

func commIagree(m *communicator, flag *intCell) (handle, error) {
	return requestHandle(m.Iagree(int(*flag), flag.set))
}

func commGetFailed(m *communicator) handle {
	failed, _ := m.Failed()
	return addGroup(failed)
}

func commGetAcked(m *communicator) handle {
	_, acknowledged := m.Failed()
	return addGroup(acknowledged)
}

func commAckFailed(m *communicator, most int) (int, error) { return m.Acknowledge(most) }

func commFailureAck(m *communicator) error {
	_, err := m.Acknowledge(math.MaxInt)
	return err
}
