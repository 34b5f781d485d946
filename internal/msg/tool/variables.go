package tool

import (
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/engine"
)

// Class says how a performance variable behaves, numbered as in the standard ABI.
type Class int

// The classes that variables have.
const (
	State         Class = 1 // an index into States
	Level         Class = 2
	HighWatermark Class = 5
	Counter       Class = 7
	Aggregate     Class = 8
	Timer         Class = 9 // in nanoseconds
	Generic       Class = 10
)

// Variable is a performance variable.
type Variable struct {
	Name     string
	Class    Class
	Category Category
	Help     string
	OfComm   bool
	States   []string

	// what is the happening that a counter counts, or that an aggregate or timer sums up.
	what engine.Happening
	// now is for the other classes, and needs the engine's lock.
	now func(e *engine.Engine, c *comm.Comm) int64
}

// Continuous reports whether the variable is a fact of the moment, and so cannot be
// started, stopped or set.
func (v *Variable) Continuous() bool { return v.now != nil && v.Class != HighWatermark }

func stored(e *engine.Engine, _ *comm.Comm) int64 { return e.Load().Stored }

// Variables lists every performance variable.
var Variables = []*Variable{
	{Name: "messages_sent", Class: Counter, Category: Messages, what: engine.Sent, Help: "Messages that this rank has begun to send."},
	{Name: "bytes_sent", Class: Aggregate, Category: Messages, what: engine.Sent, Help: "Bytes in the messages that this rank has begun to send."},
	{Name: "messages_received", Class: Counter, Category: Messages, what: engine.Received, Help: "Messages that have met their receive."},
	{Name: "bytes_received", Class: Aggregate, Category: Messages, what: engine.Received, Help: "Bytes in the messages that have met their receive."},
	{Name: "messages_early", Class: Counter, Category: Messages, what: engine.Early, Help: "Messages that were stored because they came before their receive."},
	{Name: "early_memory", Class: Level, Category: Messages, now: stored, Help: "Bytes of memory that stored messages take."},
	{Name: "early_memory_peak", Class: HighWatermark, Category: Messages, now: stored, Help: "The most bytes of memory that stored messages have taken."},
	{Name: "throttles", Class: Counter, Category: Messages, what: engine.Throttled, Help: "Times that stored messages passed unexpected_limit, so that senders were held back."},
	{
		Name: "flow", Class: State, Category: Messages, States: []string{"open", "throttled"},
		Help: "Whether senders are being held back.",
		now: func(e *engine.Engine, _ *comm.Comm) int64 {
			if e.Load().Throttled {
				return 1
			}
			return 0
		},
	},
	{
		Name: "pending_requests", Class: Level, Category: Messages,
		Help: "Operations that have started and not completed, the library's own included.",
		now:  func(e *engine.Engine, _ *comm.Comm) int64 { return e.Load().Requests },
	},
	{
		Name: "posted_receives", Class: Level, Category: Messages, OfComm: true,
		Help: "Receives on a communicator that wait for a message.",
		now: func(e *engine.Engine, c *comm.Comm) int64 {
			receives, _ := e.Queues(c.Context())
			return receives
		},
	},
	{
		Name: "stored_messages", Class: Level, Category: Messages, OfComm: true,
		Help: "Stored messages on a communicator that wait for a receive.",
		now: func(e *engine.Engine, c *comm.Comm) int64 {
			_, messages := e.Queues(c.Context())
			return messages
		},
	},
	{
		Name: "context", Class: Generic, Category: Messages, OfComm: true,
		Help: "The number that events give for a communicator's own messages. Those inside its collectives have one more.",
		now:  func(_ *engine.Engine, c *comm.Comm) int64 { return int64(c.Context()) },
	},
	{Name: "sleeps", Class: Counter, Category: Progress, what: engine.Slept, Help: "Times that a waiting call slept in the kernel."},
	{Name: "sleep_time", Class: Timer, Category: Progress, what: engine.Slept, Help: "Seconds that waiting calls slept in the kernel."},
	{Name: "helper_turns", Class: Counter, Category: Progress, what: engine.StoodIn, Help: "Times that the helper thread stood in for the program."},
	{Name: "file_reads", Class: Counter, Category: Files, what: engine.FileRead, Help: "Reads of files that have completed."},
	{Name: "file_bytes_read", Class: Aggregate, Category: Files, what: engine.FileRead, Help: "Bytes that those reads got."},
	{Name: "file_writes", Class: Counter, Category: Files, what: engine.FileWrote, Help: "Writes of files that have completed."},
	{Name: "file_bytes_written", Class: Aggregate, Category: Files, what: engine.FileWrote, Help: "Bytes that those writes stored."},
	{Name: "file_sync_time", Class: Timer, Category: Files, what: engine.FileSynced, Help: "Seconds that syncing and closing files waited for the disk."},
}

// Event is something that a tool can be told of each time that it happens.
type Event struct {
	Name     string
	Category Category
	// Amount names what the Amount of its records is, and is empty if nothing.
	Amount string
	// Envelope says that its records have a Peer, a Tag and a Context.
	Envelope bool
	Help     string
}

// Events describes each happening.
var Events = [engine.Happenings]Event{
	engine.Sent:       {"message_sent", Messages, "bytes", true, "This rank began to send a message."},
	engine.Received:   {"message_received", Messages, "bytes", true, "A message met its receive."},
	engine.Early:      {"message_early", Messages, "bytes", true, "A message was stored because it came before its receive."},
	engine.Throttled:  {"throttled", Messages, "bytes", false, "Stored messages passed unexpected_limit."},
	engine.Slept:      {"slept", Progress, "nanoseconds", false, "A waiting call woke from a sleep in the kernel."},
	engine.StoodIn:    {"helper_turn", Progress, "", false, "The helper thread stood in for the program."},
	engine.FileRead:   {"file_read", Files, "bytes", false, "A read of a file completed."},
	engine.FileWrote:  {"file_written", Files, "bytes", false, "A write of a file completed."},
	engine.FileSynced: {"file_synced", Files, "nanoseconds", false, "A file was forced to disk."},
}
