package engine

import (
	"bytes"
	"testing"

	"github.com/weft/weft/internal/msg/match"
)

func locked(e *Engine, fn func()) {
	e.Lock()
	defer e.Unlock()
	fn()
}

// The target never enters its engine, so only its helper can answer.
func TestCallsAreServedInOrderWhileTheTargetComputes(t *testing.T) {
	config := usual
	config.Helper, config.EagerLimit = true, 0
	eachTransport(t, 2, config, func(t *testing.T, engines []*Engine) {
		const context, calls = 64, 300
		origin, target, data := engines[0], engines[1], pattern(MaxCall-1)
		sizeOf := func(tag int32) int64 { return int64(tag) * int64(tag) * 7 % MaxCall }
		served, answered := int32(0), 0
		locked(target, func() {
			target.Serve(context, func(key match.Key, payload []byte) {
				if key.Tag != served || payload[0] != byte(served) || !bytes.Equal(payload[1:], data[:sizeOf(served)]) {
					t.Errorf("call %d came as %+v with %d bytes", served, key, len(payload))
				}
				served++
				if err := target.Call(0, key, nil, nil); err != nil {
					t.Error(err)
				}
			})
		})
		origin.Lock()
		defer origin.Unlock()
		origin.Serve(context, func(match.Key, []byte) { answered++ })
		span := spanOf(t, data)
		for tag := range int32(calls) {
			span.Size = sizeOf(tag)
			if err := origin.Call(1, match.Key{Context: context, Tag: tag}, []byte{byte(tag)}, span); err != nil {
				t.Fatal(err)
			}
		}
		for w := new(Waiter); answered < calls; {
			if err := origin.Idle(w); err != nil {
				t.Fatal(err)
			}
		}
	})
}
