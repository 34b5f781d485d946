package api

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"golang.org/x/net/netutil"

	"github.com/weft/weft/internal/ib/conf"
)

// Config says where to listen.
type Config struct {
	Socket    string // a path, Off, or empty for the default
	Listen    string // a TCP address, if any
	Hosts     string // more names by which it may be asked, between commas
	TokenFile string
	// With these, TCP speaks TLS.
	CertFile, KeyFile string
}

// Off is the Socket of a manager that has none.
const Off = "off"

const (
	maxConnections = 64 // on TCP
	minToken       = 16
)

// Server is a manager's listeners.
type Server struct {
	// NoSocket says why there is no socket at the default place, which is no
	// reason to leave a fabric without a manager.
	NoSocket error

	unix, tcp net.Listener
	token     string
	guard     hostGuard
	servers   []*http.Server
}

// Listen opens the sockets. The name tells this manager's default socket from others.
func Listen(config Config, name string) (s *Server, err error) {
	s = &Server{guard: newHostGuard(config)}
	if err := s.listenTCP(config); err != nil {
		return nil, err
	}
	switch config.Socket {
	case Off:
	case "":
		s.unix, s.NoSocket = listenByDefault(name)
	default:
		if s.unix, err = listenUnix(config.Socket); err != nil {
			s.Close()
			return nil, fmt.Errorf("api_socket: %w", err)
		}
	}
	return s, nil
}

func (s *Server) listenTCP(config Config) (err error) {
	if config.Listen == "" {
		return nil
	}
	if config.TokenFile != "" {
		if s.token, err = ReadToken(config.TokenFile); err != nil {
			return fmt.Errorf("api_token_file: %w", err)
		}
	}
	secure := &tls.Config{Certificates: make([]tls.Certificate, 1)}
	if config.CertFile == "" && config.KeyFile == "" {
		secure = nil
	} else if secure.Certificates[0], err = tls.LoadX509KeyPair(config.CertFile, config.KeyFile); err != nil {
		return fmt.Errorf("api_cert_file and api_key_file: %w", err)
	}
	listener, err := net.Listen("tcp", config.Listen)
	if err != nil {
		return fmt.Errorf("api_listen: %w", err)
	}
	if s.tcp = netutil.LimitListener(listener, maxConnections); secure != nil {
		s.tcp = tls.NewListener(s.tcp, secure)
	}
	return nil
}

// ReadToken returns the token in a file. No error quotes it.
func ReadToken(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if info.Mode()&0o007 != 0 {
		return "", fmt.Errorf("%s is open to every user; run chmod o= on it", path)
	}
	text, err := conf.Read(path)
	if err != nil {
		return "", err
	}
	token := strings.TrimSpace(text)
	if len(token) < minToken || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("%s must hold one word of at least %d ASCII characters, as from: openssl rand -hex 32", path, minToken)
	}
	return token, nil
}

// Serve answers requests until Close, and returns the addresses. It calls granted
// before each change that comes over TCP with the token.
func (s *Server) Serve(backend Backend, granted func(what, to string)) (addresses []string) {
	for _, listener := range []net.Listener{s.unix, s.tcp} {
		if listener == nil {
			continue
		}
		h := &handler{Backend: backend, owner: listener == s.unix, token: s.token, guard: s.guard, granted: granted}
		server := &http.Server{
			Handler: h.routes(), MaxHeaderBytes: 16 << 10,
			ReadHeaderTimeout: 5 * time.Second, ReadTimeout: readTime, IdleTimeout: 30 * time.Second,
			ErrorLog: log.New(io.Discard, "", 0), // or any stranger could fill the log
		}
		s.servers, addresses = append(s.servers, server), append(addresses, listener.Addr().String())
		go server.Serve(listener) //nolint:errcheck // it ends when closed, and retries what passes
	}
	return addresses
}

// Close stops listening, removes the socket, and gives answers a moment to leave.
func (s *Server) Close() {
	grace, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
	defer cancel()
	for _, server := range s.servers {
		if errors.Is(server.Shutdown(grace), context.DeadlineExceeded) {
			_ = server.Close()
		}
	}
	for _, listener := range []net.Listener{s.unix, s.tcp} {
		if listener != nil {
			_ = listener.Close() // its server may have done so
		}
	}
}
