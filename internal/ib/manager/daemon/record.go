package daemon

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io/fs"
	"log/slog"
	"os"
	"time"

	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/manager/settings"
	"github.com/weft/weft/internal/ib/manager/sm"
	"github.com/weft/weft/internal/ib/manager/subnet"
	"github.com/weft/weft/internal/ib/plan/mcast"
)

// A record is this line, a header as a line of JSON, and then for each event:
//
//	its kind, and the nanoseconds since the last as a varint
//	for a packet: its LID and SL, a mask of its non-zero 8-byte words, and those words
//	for anything else that is more than its kind: that, as a line of JSON
//	a checksum of the actions that it caused, unless it crashed the manager
//
// Format 1 had only the kinds up to kindPolicy. From format 2 on, keys are stand-ins.
const (
	recordMagic = "weft sm record 2\n"
	firstMagic  = "weft sm record 1\n"
)

type header struct {
	Options sm.Options
	Sources *settings.Sources
	LIDs    subnet.LIDBook
}

const (
	kindTime byte = iota
	kindPacket
	kindLost
	kindOutcome
	kindPolicy
	kindAmendments
	kindOther
)

// otherEvent is an event of kindOther.
type otherEvent struct {
	Groups  []mcast.Group
	Aliases []subnet.Aliases `json:",omitempty"`
	MKeys   subnet.KeyBook   `json:",omitempty"`
	Command sm.Command       `json:",omitempty"`
}

// checksum covers all that the outside world can see of some actions.
func checksum(a *sm.Actions) uint32 {
	table := crc32.MakeTable(crc32.Castagnoli)
	sum := uint32(a.Wake) ^ uint32(len(a.LIDs))
	for i := range a.Send {
		sum = crc32.Update(sum+uint32(a.Send[i].LID), table, a.Send[i].Packet[:])
	}
	for _, note := range a.Notes {
		sum = crc32.Update(sum, table, []byte(note.Text))
	}
	return sum
}

// recorder writes a record. A nil one does nothing.
//
// Replay must start from a manager's birth. So to stay within its limit, a long
// run replaces its manager between two sweeps, and begins a new record.
type recorder struct {
	file        *os.File
	w           *bufio.Writer
	last        time.Duration
	size, limit int64
	firstSweep  int64 // the size when the subnet first came up
	full        bool
}

// newRecorder keeps the previous record, which may hold a crash, as path.1.
func newRecorder(path string, limit int64, h header) (*recorder, error) {
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		if err := os.Rename(path, path+".1"); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	r := &recorder{file: file, w: bufio.NewWriterSize(file, 1<<16), limit: limit}
	r.write(appendJSON([]byte(recordMagic), h))
	return r, nil
}

func appendJSON(to []byte, value any) []byte {
	text, _ := json.Marshal(value) // numbers, strings and bytes cannot fail
	return append(append(to, text...), '\n')
}

func (r *recorder) write(data []byte) {
	if r.full = r.full || r.size+int64(len(data)) > r.limit; !r.full {
		r.size += int64(len(data))
		_, _ = r.w.Write(data) // Flush reports errors
	}
}

func (r *recorder) event(e *sm.Event, sources *settings.Sources, now time.Duration) {
	if r == nil {
		return
	}
	out := binary.AppendUvarint(append(r.w.AvailableBuffer(), kindTime), uint64(now-r.last))
	r.last = now
	switch {
	case e.Packet != nil:
		if out[0] = kindPacket; e.Lost {
			out[0] = kindLost
		}
		out = appendPacket(out, e.Packet)
	case e.Outcome != nil:
		out[0] = kindOutcome
	case e.Policy != nil && e.Light:
		out[0] = kindAmendments
		out = appendJSON(out, sources.Amendments)
	case e.Policy != nil:
		out[0] = kindPolicy
		out = appendJSON(out, sources)
	case e.Groups != nil || e.Aliases != nil || e.MKeys != nil || e.Command != 0:
		out[0] = kindOther
		out = appendJSON(out, otherEvent{e.Groups, e.Aliases, e.MKeys, e.Command})
	}
	r.write(out)
}

func appendPacket(out []byte, d *mad.Datagram) []byte {
	out = append(binary.BigEndian.AppendUint16(out, d.LID), d.SL, 0, 0, 0, 0)
	maskAt, mask := len(out)-4, uint32(0)
	for word := range mad.PacketSize / 8 {
		if bytes := d.Packet[8*word:][:8]; binary.BigEndian.Uint64(bytes) != 0 {
			out, mask = append(out, bytes...), mask|1<<word
		}
	}
	binary.BigEndian.PutUint32(out[maskAt:], mask)
	return out
}

func (r *recorder) actions(a *sm.Actions) {
	if r == nil {
		return
	}
	r.write(binary.BigEndian.AppendUint32(r.w.AvailableBuffer(), checksum(a)))
	if a.Publish != nil {
		r.firstSweep = cmp.Or(r.firstSweep, r.size)
	}
	if a.Job != nil {
		_ = r.w.Flush() // the job's goroutine could crash the process; pause reports errors
	}
}

// pause is called between sweeps, and reports whether a new record is due.
func (r *recorder) pause(log *logger) bool {
	if r == nil {
		return false
	}
	if err := r.w.Flush(); err != nil {
		log.printOnce(slog.LevelError, "the record has ended: "+err.Error())
		return false
	}
	r.firstSweep = cmp.Or(r.firstSweep, r.size)
	if r.firstSweep <= r.limit/2 {
		return r.full || r.size > r.limit/4*3
	}
	// A new record would soon be full again, and each costs a reading of the whole fabric.
	if r.full {
		log.printOnce(slog.LevelWarn, "the record has ended: this fabric needs a larger --record-limit")
	}
	return false
}

func (r *recorder) close() error {
	if r == nil {
		return nil
	}
	return cmp.Or(r.w.Flush(), r.file.Close())
}
