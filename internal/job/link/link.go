// Package link connects a launcher to the daemon that it starts on another host.
//
// A link runs over the standard input and output of a remote shell, and so needs
// no port. Under Slurm, which starts all daemons at once, it runs over TLS.
package link

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"
)

// beat is how often each end is heard from, however busy its ranks are.
const beat = 250 * time.Millisecond

// ErrClosed says that the other end has gone.
var ErrClosed = errors.New("the connection was closed")

// Link carries messages, whose types are registered with gob, and three streams.
// Each has flow control of its own, so output that nobody reads holds up no message.
type Link struct {
	Stdin          io.ReadWriteCloser // towards the daemon
	Stdout, Stderr io.ReadWriteCloser // from it

	conn    *watched
	session *yamux.Session
	decoder *gob.Decoder

	mu      sync.Mutex
	queue   []any
	pending chan struct{}
}

// watched is a connection that closes itself when the other end falls silent.
type watched struct {
	io.ReadWriteCloser
	heard    atomic.Bool
	patience atomic.Int64
	silence  atomic.Int64 // how long it had lasted then
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.ReadWriteCloser.Read(p)
	w.heard.Store(true)
	return n, err
}

// watch counts beats and reads no clock, so that time during which this process
// was suspended is not held against the other end.
func (w *watched) watch(closed <-chan struct{}) {
	for quiet := time.Duration(0); ; {
		select {
		case <-closed:
			return
		case <-time.After(beat):
		}
		patience := time.Duration(w.patience.Load())
		if quiet += beat; w.heard.Swap(false) || patience == 0 {
			quiet = 0
		} else if quiet >= max(patience, 4*beat) {
			w.silence.Store(int64(quiet))
			_ = w.Close()
			return
		}
	}
}

// open makes a link of a connection whose Close ends a pending Read.
func open(conn io.ReadWriteCloser, isDaemon bool, patience time.Duration) (l *Link, err error) {
	l = &Link{conn: &watched{ReadWriteCloser: conn}, pending: make(chan struct{}, 1)}
	l.SetPatience(patience)
	config := yamux.DefaultConfig()
	config.LogOutput, config.KeepAliveInterval = io.Discard, beat
	config.ConnectionWriteTimeout, config.StreamOpenTimeout, config.StreamCloseTimeout = math.MaxInt64, 0, 0
	begin, next := yamux.Client, (*yamux.Session).OpenStream
	if isDaemon {
		begin, next = yamux.Server, (*yamux.Session).AcceptStream
	}
	if l.session, err = begin(l.conn, config); err != nil {
		return nil, err
	}
	go l.conn.watch(l.session.CloseChan())
	var control io.ReadWriteCloser
	for _, stream := range []*io.ReadWriteCloser{&control, &l.Stdin, &l.Stdout, &l.Stderr} {
		if *stream, err = next(l.session); err != nil {
			l.Close()
			return nil, l.explain(err)
		}
	}
	l.decoder = gob.NewDecoder(control)
	go l.write(gob.NewEncoder(control))
	return l, nil
}

// SetPatience sets how long the other end may be silent. Zero is for ever.
func (l *Link) SetPatience(d time.Duration) { l.conn.patience.Store(int64(d)) }

// Send queues a message, which must not change afterwards. It never blocks. If the
// message cannot be sent, Receive fails.
func (l *Link) Send(message any) {
	l.mu.Lock()
	l.queue = append(l.queue, message)
	l.mu.Unlock()
	select {
	case l.pending <- struct{}{}:
	default:
	}
}

// flushed is queued to learn when all before it has been written.
type flushed chan struct{}

// Flush waits until what was sent has left this process, or for at most limit.
func (l *Link) Flush(limit time.Duration) {
	done := make(flushed)
	l.Send(done)
	select {
	case <-done:
	case <-l.Closed():
	case <-time.After(limit):
	}
}

func (l *Link) write(encoder *gob.Encoder) {
	for {
		select {
		case <-l.pending:
		case <-l.Closed():
			return
		}
		l.mu.Lock()
		batch := l.queue
		l.queue = nil
		l.mu.Unlock()
		for _, message := range batch {
			if done, ok := message.(flushed); ok {
				close(done)
			} else if encoder.Encode(&message) != nil {
				l.Close()
				return
			}
		}
	}
}

// Receive waits for the next message. Only one goroutine may call it.
func (l *Link) Receive() (message any, err error) {
	if err := l.decoder.Decode(&message); err != nil {
		err = l.explain(err)
		l.Close()
		return nil, err
	}
	return message, nil
}

func (l *Link) explain(err error) error {
	if silence := l.conn.silence.Load(); silence > 0 {
		return fmt.Errorf("nothing was heard from it for %v", time.Duration(silence))
	}
	if l.session.IsClosed() {
		return ErrClosed
	}
	return err
}

// Closed returns a channel that closes when the link does.
func (l *Link) Closed() <-chan struct{} { return l.session.CloseChan() }

// Close ends the link. What has come in on the streams can still be read.
func (l *Link) Close() { _ = l.session.Close() }
