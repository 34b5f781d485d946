package engine

import (
	"testing"
	"time"
)

// converse plays rounds that each take what cost says of their lag, and returns how many had each lag.
func converse(c *pace, clock *time.Duration, rounds int, length int64, cost func(lag uint32) time.Duration) map[uint32]int {
	used := map[uint32]int{}
	for range rounds {
		if c.count(length); c.rounds == c.review {
			c.nextTrial(*clock)
		}
		used[c.lag]++
		*clock += cost(c.lag)
	}
	return used
}

func fastestAt(best uint32) func(uint32) time.Duration {
	return func(lag uint32) time.Duration {
		if lag == best {
			return 200
		}
		return 400
	}
}

func TestPaceFollowsTheFastestLag(t *testing.T) {
	var c pace
	var clock time.Duration
	for _, best := range []uint32{lags[3], lags[len(lags)-1], 0, lags[1]} {
		converse(&c, &clock, paceRounds, 8, fastestAt(best))
		if used := converse(&c, &clock, paceRounds, 8, fastestAt(best)); used[best] < paceRounds*9/10 {
			t.Errorf("lag %d is the fastest, and the rounds had %v", best, used)
		}
	}
	if used := converse(&c, &clock, trialRounds, 16, fastestAt(lags[1])); used[0] != trialRounds {
		t.Errorf("after a change of length the rounds had the lags %v", used)
	}
}

func TestProgramThatComputesGetsNoLag(t *testing.T) {
	var c pace
	var clock time.Duration
	slow := func(lag uint32) time.Duration { return time.Millisecond - time.Duration(lag) }
	if used := converse(&c, &clock, 2*paceRounds, 8, slow); len(used) != 1 || used[0] == 0 {
		t.Errorf("the rounds had the lags %v", used)
	}
}
