package output

import (
	"bytes"
	"io"
	"math"
	"time"
)

// An unfinished line is held back, until it is long or looks like a prompt.
// Once a part of it is out, other ranks' lines wait for its end, within limits.
// Without tags no byte is ever added, dropped or changed.
const (
	longLine    = 64 << 10
	promptDelay = 100 * time.Millisecond
	patience    = 2 * time.Second // of a whole line that waits for an unfinished one
	maxHeld     = 16 << 20        // beyond this, ranks that hold longLine or more must wait

	// stdioBlock is the size of buffer that C writes to a pipe when it is full.
	stdioBlock = 4096

	forever = time.Duration(math.MaxInt64)
)

// stream is one source's standard output or error.
type stream struct {
	index, fd int
	sink      *sink
	source    *Source
	tag       string

	pending []byte
	since   time.Duration // when the unfinished line in pending began
	cut     bool          // pending ends where a full buffer did, so it is no prompt

	ended, paused, listed bool
}

// sink is one of the launcher's own outputs.
type sink struct {
	file       io.Writer
	unfinished *stream       // whose line is partly out
	since      time.Duration // when that line began to come out
	abandoned  bool          // the job is over
	broken     bool
	tagged     []byte
}

// clock stands still while output is blocked, which is no rank's fault.
type clock struct{ start time.Time }

func (c *clock) now() time.Duration   { return time.Since(c.start) }
func (c *clock) skip(d time.Duration) { c.start = c.start.Add(-d) }

// flush writes as much of s as is due, and returns how soon to try again.
func (r *Relay) flush(s *stream) time.Duration {
	if len(s.pending) == 0 {
		return forever
	}
	now, owner := r.clock.now(), s.sink.unfinished
	interrupts := owner != nil && owner.source != s.source && (!owner.ended || len(owner.pending) > 0)
	if interrupts && now < s.sink.since+patience {
		return min(promptDelay, s.sink.since+patience-now)
	}
	if end := bytes.LastIndexByte(s.pending, '\n') + 1; end > 0 {
		r.write(s, end)
		s.since, owner, interrupts = now, nil, false
	}
	// Only rank 0 has an input to prompt for, so only its prompts break in.
	mayPrompt := !s.cut && (!interrupts || s.source.Prompts || s.ended || s.sink.abandoned)
	switch {
	case len(s.pending) == 0:
		s.pending = nil
	case owner == s, len(s.pending) >= longLine, s.source.Alone && r.sources.Load() == 1, mayPrompt && now >= s.since+promptDelay:
		r.write(s, len(s.pending))
		s.pending = nil
	case mayPrompt:
		return s.since + promptDelay - now
	case interrupts:
		return patience
	}
	return forever
}

// write moves the first n pending bytes to the sink.
func (r *Relay) write(s *stream, n int) {
	data, k := s.pending[:n], s.sink
	s.pending = s.pending[n:]
	r.heldBytes -= n
	if r.tag {
		data = k.addTags(s, data)
	}
	before := r.clock.now()
	if !k.broken {
		_, err := k.file.Write(data)
		k.broken = err != nil
		r.fail(err)
	}
	r.clock.skip(before - r.clock.now())
	if data[len(data)-1] == '\n' {
		k.unfinished = nil
	} else if k.unfinished != s {
		k.unfinished, k.since = s, before
	}
}

func (k *sink) addTags(s *stream, data []byte) []byte {
	k.tagged = k.tagged[:0]
	if k.unfinished != nil && k.unfinished != s {
		k.tagged = append(k.tagged, '\n')
	}
	continues := k.unfinished == s
	for line := range bytes.Lines(data) {
		if !continues {
			k.tagged = append(k.tagged, s.tag...)
		}
		k.tagged, continues = append(k.tagged, line...), false
	}
	return k.tagged
}
