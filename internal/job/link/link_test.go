package link

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/job/pmi/release"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// door returns one on loopback, and the link of whoever is let in.
func door(t *testing.T) (Door, <-chan *Link) {
	listener := must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	t.Cleanup(func() { _ = listener.Close() })
	d := Door{[]string{"127.0.0.1"}, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), hostKey("secret", "a")}
	admitted := make(chan *Link, 1)
	go func() { admitted <- must(open(must(admit(listener, d.Key)), true, 0)) }()
	return d, admitted
}

func TestStrangersChangeNothing(t *testing.T) {
	d, admitted := door(t)
	for _, garbage := range []string{"", "GET / HTTP/1.0\r\n\r\n", strings.Repeat("\x16\x03\x01\xff", 5000)} {
		stranger := must(net.Dial("tcp", "127.0.0.1:"+d.Port))
		t.Cleanup(func() { _ = stranger.Close() })
		_, _ = io.WriteString(stranger, garbage)
	}
	for _, key := range [][]byte{hostKey("another secret", "a"), hostKey("secret", "b")} {
		if _, err := (Way{}).Enter(t.Context(), Door{d.Addresses, d.Port, key}); err == nil || !strings.Contains(err.Error(), "secret") {
			t.Errorf("the wrong key gives %v", err)
		}
	}
	// Nor does the daemon let in one who does not check it.
	careless := must(secure(hostKey("another secret", "a")))
	careless.VerifyConnection = nil
	if conn, err := tls.Dial("tcp", "127.0.0.1:"+d.Port, careless); err == nil {
		_, _ = conn.Write([]byte{0})
		if _, err := conn.Read(make([]byte, 1)); err == nil || len(admitted) > 0 {
			t.Fatal("the wrong key was let in")
		}
	}

	launcher := must(Way{}.Enter(t.Context(), d))
	defer launcher.Close()
	launcher.Send("hello")
	if got := must((<-admitted).Receive()); got != "hello" {
		t.Errorf("got %v", got)
	}
}

func TestUnreadOutputHoldsUpNoMessage(t *testing.T) {
	d, admitted := door(t)
	launcher, daemon := must(Way{}.Enter(t.Context(), d)), <-admitted
	output := bytes.Repeat([]byte("0123456789"), 1<<20)
	go pumpAll(daemon.Stdout, output)
	for i := range 100 {
		if daemon.Send(i); must(launcher.Receive()) != i {
			t.Fatal("messages are out of order")
		}
	}
	if got := must(io.ReadAll(launcher.Stdout)); !bytes.Equal(got, output) {
		t.Errorf("%d bytes came out as %d others", len(output), len(got))
	}
	daemon.Close()
	if _, err := launcher.Receive(); !errors.Is(err, ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func pumpAll(w io.WriteCloser, data []byte) {
	must(w.Write(data))
	_ = w.Close()
}

func TestSilenceIsNoticed(t *testing.T) {
	near, far := net.Pipe()
	go func() { _, _ = io.Copy(io.Discard, far) }()
	if _, err := must(open(near, false, time.Second)).Receive(); err == nil || !strings.Contains(err.Error(), "nothing was heard from it for 1s") {
		t.Errorf("got %v", err)
	}
}

func FuzzGreeting(f *testing.F) {
	f.Add("Welcome to node7\r\nno newline")
	f.Add(strings.Repeat("x", 5000))
	f.Add(marker + " v9 1 a")
	f.Fuzz(func(t *testing.T, noise string) {
		stream := bytes.NewBufferString(noise)
		_ = greet(stream, "a", "b")
		details, err := readGreeting(bufio.NewReader(stream))
		if !strings.Contains(noise, marker) && len(noise) < maxPreamble && (err != nil || strings.Join(details, " ") != "a b") {
			t.Errorf("got %v, %v", details, err)
		}
		if mismatch, ok := errors.AsType[*Mismatch](err); ok && mismatch.Theirs == release.Name() {
			t.Errorf("it refuses its own release")
		}
	})
}
