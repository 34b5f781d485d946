package inspect

import (
	"testing"
	"time"
)

func TestAnUnansweredRoundDoesNotPutOffTheNextForLong(t *testing.T) {
	var j Judge
	now := time.Now()
	if j.Weigh(nil, Proof, now.Add(-20*time.Second), now); j.Due(now) || !j.Due(now.Add(5*time.Second)) {
		t.Errorf("the next round is due in %v", j.next.Sub(now))
	}
}
