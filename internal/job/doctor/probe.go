package doctor

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/weft/weft/internal/job/link"
	"github.com/weft/weft/internal/job/pmi/reach"
	"github.com/weft/weft/internal/msg/transport/mesh"
)

const (
	connectTime = 3 * time.Second
	talkTime    = 20 * time.Second // which includes RDMA's retries
)

// probe asks a host to reach others.
type probe struct {
	Targets []target
	LogIn   string // a host to start a daemon on, if any
	Way     link.Way
}

type target struct {
	Name   string
	Survey survey
}

// probed has an error for each target, and for the login.
type probed struct {
	Targets   []string
	TCP, RDMA []string
	LogIn     string
}

func (e *examiner) probe(p probe) probed {
	result := probed{Targets: make([]string, len(p.Targets)), TCP: make([]string, len(p.Targets)), RDMA: make([]string, len(p.Targets))}
	var probing sync.WaitGroup
	for i, t := range p.Targets {
		if result.Targets[i] = t.Name; t.Survey.TCPPort == 0 {
			continue // it has said why
		}
		probing.Go(func() {
			conn, err := e.dial(t.Survey)
			if result.TCP[i] = text(err); err == nil {
				result.RDMA[i] = text(e.tryRDMA(conn))
			}
		})
	}
	if p.LogIn != "" {
		other := &patient{}
		if other.Name = p.LogIn; other.connect(p.Way) != nil {
			result.LogIn = p.LogIn
		}
		other.dismiss()
	}
	probing.Wait()
	return result
}

// password is what each end of a connection to a machine says. Only the doctor's
// own daemons know it, and it shows that an address led to the right one.
func (e *examiner) password(side, machine string) []byte {
	mac := hmac.New(sha256.New, []byte(e.secret))
	mac.Write([]byte(side + machine))
	return mac.Sum(nil)
}

func expect(conn net.Conn, password []byte) error {
	said := make([]byte, len(password))
	if _, err := io.ReadFull(conn, said); err != nil || !hmac.Equal(said, password) {
		return fmt.Errorf("%v is not that host's daemon", conn.RemoteAddr())
	}
	return nil
}

// dial tries a host's addresses in the order in which ranks would.
func (e *examiner) dial(to survey) (conn net.Conn, err error) {
	addresses := reach.Elsewhere(to.Addresses)
	if to.Machine == mesh.Machine() {
		addresses = []string{"127.0.0.1"}
	}
	err = errors.New("it has no address that leads away from here")
	for _, address := range addresses {
		dialer := net.Dialer{Timeout: connectTime}
		if conn, err = dialer.DialContext(context.Background(), "tcp", net.JoinHostPort(address, strconv.Itoa(to.TCPPort))); err != nil {
			continue
		}
		_ = conn.SetDeadline(time.Now().Add(talkTime))    // every socket takes one
		_, _ = conn.Write(e.password("call", to.Machine)) // the answer tells
		if err = expect(conn, e.password("answer", to.Machine)); err == nil {
			return conn, nil
		}
		_ = conn.Close()
	}
	return nil, err
}

func (e *examiner) serve(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			_ = conn.SetDeadline(time.Now().Add(talkTime)) // every socket takes one
			if expect(conn, e.password("call", mesh.Machine())) != nil {
				_ = conn.Close()
				return
			}
			_, _ = conn.Write(e.password("answer", mesh.Machine()))
			_ = e.tryRDMA(conn) // the caller reports it
		}()
	}
}

// tryRDMA sends a packet each way, if both ends have a port, and closes conn.
func (e *examiner) tryRDMA(conn net.Conn) error {
	defer conn.Close() //nolint:errcheck // all has been answered
	swap := func(mine []byte) ([]byte, error) { return mesh.Swap(conn, mine) }
	theirs, err := swap(strconv.AppendBool(nil, e.port != nil))
	if err != nil || e.port == nil || string(theirs) != "true" {
		return err
	}
	return e.port.Try(swap)
}
