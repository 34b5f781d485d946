package comm

import (
	"encoding/binary"

	"github.com/weft/weft/internal/msg/errs"
)

// notice starts each message of revoking and agreeing. The ranks of a tally follow it.
type notice struct {
	Kind          noticeKind
	Context       uint64
	Round         uint32
	Flags         [2]int64
	NewContext    uint64
	Failed, Acked int32 // lengths
}

type noticeKind uint8

const (
	revokeNotice   noticeKind = iota
	absentNotice              // answers a revocation that its receiver cannot pass on
	reportNotice              // goes up an agreement's tree
	decisionNotice            // answers a report
)

func (p *Process) sendNotice(to int32, n notice, t *tally, urgent bool) {
	var ranks []int32
	if t != nil {
		n.Flags, n.NewContext, n.Failed, n.Acked = t.flags, t.context, int32(len(t.failed)), int32(len(t.acked))
		ranks = append(append(ranks, t.failed...), t.acked...)
	}
	p.engine.Notice(to, 0, appendNumbers(appendNumbers(nil, &n), ranks), urgent)
}

// hearNotice takes the engine's notices, of which those with a tag are memos.
func (p *Process) hearNotice(from, tag int32, payload []byte) {
	if tag > 0 {
		p.hearMemo(from, tag, payload)
		return
	}
	var n notice
	size, err := binary.Decode(payload, binary.LittleEndian, &n)
	ranks := make([]int32, (len(payload)-size)/4)
	if err != nil || n.Failed < 0 || n.Acked < 0 || int(n.Failed+n.Acked) != len(ranks) {
		p.engine.Fail(errs.New(errs.Intern, "a peer sent a malformed notice; its memory is corrupt, or it runs another version"))
		return
	}
	_, _ = binary.Decode(payload[size:], binary.LittleEndian, ranks) // the length fits
	t := &tally{n.Flags, n.NewContext, ranks[:n.Failed:n.Failed], ranks[n.Failed:]}
	switch {
	case n.Kind == revokeNotice:
		p.hearRevocation(from, n.Context)
	case p.engine.Lost(from): // a decision must not come from a parent that has been replaced
	case n.Kind == absentNotice:
		p.revocations[n.Context].bypass(from)
	case n.Kind == reportNotice:
		p.roundsOf(n.Context).hearReport(from, n.Round, t)
	default:
		p.roundsOf(n.Context).hearDecision(from, n.Round, t)
	}
}
