package link

import (
	"context"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"math/big"
	"net"
	"time"

	"github.com/weft/weft/internal/job/pmi/reach"
)

// Door is where a daemon waits for the launcher above it.
type Door struct {
	Addresses []string // the host's name first
	Port      string
	Key       []byte // opens this door alone
}

const (
	handshakeTime = 10 * time.Second
	doorTime      = 10 * time.Minute       // a daemon's wait for a launcher that Slurm thinks alive
	headStart     = 200 * time.Millisecond // of each address over the next
)

func hostKey(secret, host string) []byte {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(host))
	return mac.Sum(nil)
}

// secure makes both ends prove that they hold key. It encrypts too, since the
// user's environment and the job's secret cross the link.
func secure(key []byte) (*tls.Config, error) {
	private := ed25519.NewKeyFromSeed(key)
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}},
		// No authority vouches for the certificate. Its key does.
		InsecureSkipVerify: true, ClientAuth: tls.RequireAnyClientCert, SessionTicketsDisabled: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if !private.Public().(ed25519.PublicKey).Equal(state.PeerCertificates[0].PublicKey) {
				return errors.New("it does not hold the job's secret")
			}
			return nil
		},
	}, err
}

// abrupt closes without TLS's farewell, which a host that is cut off would hold up.
type abrupt struct{ *tls.Conn }

func (a abrupt) Close() error { return a.NetConn().Close() }

// admit returns the first connection that holds key. Others change nothing.
func admit(listener *net.TCPListener, key []byte) (io.ReadWriteCloser, error) {
	config, err := secure(key)
	if err != nil {
		return nil, err
	}
	waiting, stop := context.WithTimeout(context.Background(), doorTime)
	defer stop()
	admitted := make(chan abrupt)
	check := func(conn abrupt) {
		limited, cancel := context.WithTimeout(waiting, handshakeTime)
		defer cancel()
		// The launcher may try several addresses, and writes a byte on the one that it keeps.
		abandon := context.AfterFunc(limited, func() { _ = conn.Close() })
		if _, err := conn.Read(make([]byte, 1)); abandon() && err == nil {
			select {
			case admitted <- conn:
				return
			case <-waiting.Done():
			}
		}
		_ = conn.Close()
	}
	go func() {
		for waiting.Err() == nil {
			if conn, err := listener.Accept(); err == nil {
				go check(abrupt{tls.Server(conn, config)})
			} else {
				time.Sleep(10 * time.Millisecond) // strangers may hold every descriptor for a while
			}
		}
	}()
	select {
	case conn := <-admitted:
		return conn, nil
	case <-waiting.Done():
		return nil, fmt.Errorf("the launcher did not connect within %v", doorTime)
	}
}

// Enter connects to a daemon by whichever of its addresses works first.
func (w Way) Enter(ctx context.Context, door Door) (*Link, error) {
	config, err := secure(door.Key)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if w.Start > 0 {
		defer time.AfterFunc(w.Start, cancel).Stop()
	}
	addresses := reach.Elsewhere(door.Addresses)
	entered, failed := make(chan abrupt), make(chan error, len(addresses))
	for i, address := range addresses {
		turn := time.AfterFunc(time.Duration(i)*headStart, func() {
			conn, err := (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", net.JoinHostPort(address, door.Port))
			if err != nil {
				failed <- err
				return
			}
			select {
			case entered <- abrupt{conn.(*tls.Conn)}:
			case <-ctx.Done():
				_ = conn.Close()
			}
		})
		defer turn.Stop()
	}
	for range addresses {
		select {
		case err = <-failed:
		case conn := <-entered:
			_, _ = conn.Write([]byte{0}) // if this fails, so does open
			return open(conn, false, w.Patience)
		}
	}
	if ctx.Err() != nil {
		err = fmt.Errorf("no answer came within %v (launch_timeout)", w.Start)
	}
	return nil, fmt.Errorf("cannot connect to its port %s at %v: %w", door.Port, addresses, err)
}
