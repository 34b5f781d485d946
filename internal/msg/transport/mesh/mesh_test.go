package mesh

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

type arrival struct{ at, from int32 }

// newJob returns meshes on loopback, and where they report their connections.
func newJob(t *testing.T, ranks int) ([]*Mesh, chan arrival) {
	meshes, arrivals := make([]*Mesh, ranks), make(chan arrival, 2*ranks*ranks)
	for rank := range int32(ranks) {
		m := New(Config{
			Name: Name{7, rank}, Secret: Key{1}, Ranks: ranks,
			Lookup:    func(rank int) ([]byte, error) { return []byte(meshes[rank].Contact().Card.Encode()), nil },
			Connected: func(peer int32, _ Channel, _ bool) { arrivals <- arrival{rank, peer} },
		})
		if err := m.Listen(Loopback); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(m.Close)
		meshes[rank] = m
	}
	return meshes, arrivals
}

func TestRanksThatCallEachOtherAtOnceGetOneConnection(t *testing.T) {
	const ranks = 10
	meshes, arrivals := newJob(t, ranks)
	var all sync.WaitGroup
	for rank, m := range meshes {
		for peer := range int32(ranks) {
			if int(peer) != rank {
				all.Go(func() {
					if err := m.Connect(peer); err != nil {
						t.Error(err)
					}
				})
			}
		}
	}
	all.Wait()
	seen := map[arrival]bool{}
	for range ranks * (ranks - 1) {
		a := <-arrivals
		if seen[a] {
			t.Fatalf("%+v came twice", a)
		}
		seen[a] = true
	}
	if time.Sleep(50 * time.Millisecond); len(arrivals) > 0 {
		t.Errorf("%+v is one too many", <-arrivals)
	}
}

// recorder keeps what passes through a connection.
type recorder struct {
	net.Conn
	sent bytes.Buffer
}

func (r *recorder) Write(data []byte) (int, error) {
	r.sent.Write(data)
	return r.Conn.Write(data)
}

func TestStrangersChangeNothing(t *testing.T) {
	meshes, arrivals := newJob(t, 2)
	target := meshes[1].Contact()
	call := func() net.Conn {
		conn, err := net.Dial("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(target.Port))))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
	garbage := make([]byte, 4096)
	_, _ = rand.NewChaCha8([32]byte{}).Read(garbage)
	overheard := &recorder{Conn: call()}
	proof, err := greet(overheard, Name{7, 0}, target)
	if err != nil || bytes.Contains(overheard.sent.Bytes(), target.Key[:8]) {
		t.Fatalf("the greeting failed, or showed the key: %v", err)
	}
	replay := append(overheard.sent.Bytes(), append(proof[:], 1)...)
	for _, data := range [][]byte{garbage, append(magic[:], garbage...), []byte("GET / HTTP/1.0\r\n\r\n" + strings.Repeat(" ", 99)), replay} {
		conn := call()
		_, _ = conn.Write(data)
		_, _ = io.Copy(io.Discard, conn) // until it hangs up
	}
	wrong := *target
	wrong.Key[0]++
	if _, err := meshes[0].Dial(t.Context(), &wrong); err == nil {
		t.Error("a wrong key was accepted")
	}
	for range maxStrangers + 50 {
		call() // and say nothing
	}
	if len(arrivals) > 0 {
		t.Fatalf("a stranger came in as %+v", <-arrivals)
	}
	if err := meshes[0].Connect(1); err != nil || (<-arrivals).at+(<-arrivals).at != 1 {
		t.Errorf("the real rank is kept out: %v", err)
	}
}

func TestAnotherProtocolIsRefusedByName(t *testing.T) {
	c := Contact{Card: Card{Protocol: Protocol + 1, Release: "v9.1.0"}}
	if _, err := ParseContact(c.Encode()); err == nil || !strings.Contains(err.Error(), "it runs Weft v9.1.0") {
		t.Errorf("got %v", err)
	}
}

func TestRoutesPreferWhatIsLikelyToWork(t *testing.T) {
	card := func(machine string, addresses ...string) *Card {
		c := &Card{Machine: machine, Port: 9}
		for _, a := range addresses {
			c.Addresses = append(c.Addresses, netip.MustParsePrefix(a))
		}
		return c
	}
	from := card("a", "172.17.0.1/16", "10.0.0.1/24", "fd00::1/64")
	to := card("b", "172.17.0.1/16", "192.168.7.2/24", "10.0.0.2/24", "fd00::2/64")
	for proven, want := range map[netip.Addr][]route{
		{}:                                 {{"tcp", "10.0.0.2:9"}, {"tcp", "[fd00::2]:9"}, {"tcp", "192.168.7.2:9"}},
		netip.MustParseAddr("192.168.7.2"): {{"tcp", "192.168.7.2:9"}, {"tcp", "10.0.0.2:9"}, {"tcp", "[fd00::2]:9"}},
	} {
		if got := routes(from, to, proven); !reflect.DeepEqual(got, want) {
			t.Errorf("after %v: %v, want %v", proven, got, want)
		}
	}
}

func FuzzContact(f *testing.F) {
	c := Contact{Name{1 << 60, -3}, Key{9}, Card{Protocol, "v1", "a b", "m", socketPrefix + "x", 80, []netip.Prefix{netip.MustParsePrefix("fd00::1/64")}}}
	f.Add(c.Encode())
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = ParsePort(text)
		c, err := ParseContact(text)
		if err != nil {
			return
		}
		again, err := ParseContact(c.Encode())
		if again.Host, again.Release = c.Host, c.Release; err != nil || !reflect.DeepEqual(c, again) || strings.ContainsAny(c.Host, "\n\x1b") {
			t.Errorf("%+v came back as %+v: %v", c, again, err)
		}
	})
}
