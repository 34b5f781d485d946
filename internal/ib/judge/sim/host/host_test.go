package host

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/weft/weft/internal/ib/judge/sim"
	"github.com/weft/weft/internal/ib/mad"
	"github.com/weft/weft/internal/ib/topo"
)

const clientLID, serverLID, adminHeader = 1, 2, 56

// pair is two hosts that are cabled back to back.
type pair struct {
	*Kernel
	ports [3]topo.PortID // by LID
}

func newPair(seed uint64) *pair {
	var b topo.Builder
	for guid := uint64(10); guid <= 20; guid += 10 {
		_ = b.Add(topo.Node{GUID: guid, Kind: topo.Adapter, NumPorts: 2})
	}
	_ = b.Link(topo.End{Node: 10, Port: 1}, topo.End{Node: 20, Port: 1}, topo.Rate{})
	f := b.Freeze()
	p := &pair{Kernel: New(sim.New(f, seed))}
	for node := range topo.NodeID(2) {
		p.ports[node+1] = f.Port(node, 1)
		p.net.Device(node).Port(1).Set(mad.PortLID, uint32(node+1))
		p.net.Device(node).Port(1).Set(mad.PortState, uint32(mad.Active))
	}
	return p
}

func (p *pair) wait(span time.Duration) { p.Advance(p.net.Now() + span) }

func registration(class mad.Class, rmpp uint8, methods ...mad.Method) []byte {
	arg := make([]byte, ArgumentSize(RegisterAgent))
	for _, m := range methods {
		arg[4+m/8] |= 1 << (m % 8)
	}
	if arg[21], arg[22], arg[26] = byte(class), 1, rmpp; !class.IsSMP() {
		arg[20] = 1
	}
	return arg
}

func (p *pair) open(lid int, class mad.Class, rmpp uint8, methods ...mad.Method) *File {
	f := p.Open(p.ports[lid], func(bool) {})
	if f.Control(EnablePKey, nil) != 0 || f.Control(RegisterAgent, registration(class, rmpp, methods...)) != 0 {
		return nil
	}
	return f
}

func message(lid uint16, timeout, retries uint32, data []byte) []byte {
	header := make([]byte, headerSize)
	native.PutUint32(header[offTimeout:], timeout)
	native.PutUint32(header[offRetries:], retries)
	be.PutUint16(header[offLID:], lid)
	return append(header, data...)
}

func packet(method mad.Method) []byte {
	var p mad.Packet
	p.Init(mad.ClassAdmin, method, mad.AttrNodeInfo, 0, 7)
	return p[:]
}

func readAll(f *File) (messages [][]byte) {
	for {
		got, errno := f.Peek(MaxWrite)
		if errno != 0 {
			return messages
		}
		messages = append(messages, got)
		f.Pop()
	}
}

func tableFor(request, payload []byte) []byte {
	response := slices.Concat(request[headerSize:][:adminHeader], payload)
	response[offMethod] |= responseBit
	response[offFlags] = flagActive
	return response
}

func TestATableOfAnyLengthCrossesAFaultyLink(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := newPair(rapid.Uint64().Draw(t, "seed"))
		client, server := p.open(clientLID, mad.ClassAdmin, 1), p.open(serverLID, mad.ClassAdmin, 1, mad.GetTable)
		payload := make([]byte, rapid.OneOf(rapid.IntRange(0, 601), rapid.IntRange(12_700, 13_100), rapid.IntRange(0, 30_000)).Draw(t, "size"))
		_, _ = rand.NewChaCha8([32]byte{}).Read(payload)
		errno := client.Write(message(serverLID, 60_000, 0, packet(mad.GetTable)))
		p.wait(0)
		if rapid.Bool().Draw(t, "faulty") {
			p.net.Faults = sim.Faults{Loss: 0.005, Reorder: 0.2, Duplicate: 0.1, Delay: 0.02}
		}
		errno += server.Write(message(clientLID, 0, 20, tableFor(readAll(server)[0], payload)))
		p.wait(50 * time.Second)

		first, short := client.Peek(headerSize + mad.PacketSize)
		if fits := adminHeader+len(payload) <= mad.PacketSize; errno != 0 || fits != (short == 0) || !fits && short != unix.ENOSPC ||
			int(native.Uint32(first[offLength:])) != headerSize+adminHeader+len(payload) {
			t.Fatalf("a write gives %v, and a short read %v", errno, short)
		}
		if got := readAll(client); len(got) != 1 || !bytes.Equal(got[0][headerSize+adminHeader:], payload) {
			t.Fatalf("%d messages came, or not the one sent", len(got))
		}
		if due := p.Advance(time.Hour); due != Never || len(readAll(server))+len(readAll(client)) > 0 ||
			len(server.agents[0].sendings)+len(client.agents[0].sendings)+len(client.agents[0].transfers) > 0 {
			t.Fatal("something of the transfer is left")
		}
	})
}

func TestAProgramThatJoinsSegmentsItselfSeesTheProtocol(t *testing.T) {
	p := newPair(1)
	client, server := p.open(clientLID, mad.ClassAdmin, 0), p.open(serverLID, mad.ClassAdmin, 1, mad.GetTable)
	_ = client.Write(message(serverLID, 100, 0, packet(mad.GetTable)))
	p.wait(0)
	_ = server.Write(message(clientLID, 0, 0, tableFor(readAll(server)[0], make([]byte, 450))))
	var seen [][3]uint32
	for window := uint32(2); window <= 4; window++ {
		p.wait(0)
		segment := readAll(client)[0][headerSize:]
		seen = append(seen, [3]uint32{uint32(segment[offFlags] & 7), be.Uint32(segment[offSegment:]), be.Uint32(segment[offExtent:])})
		segment[offMethod] ^= responseBit
		putRMPP((*mad.Packet)(segment), kindAck, 0, window-1, window)
		// As in Linux, the ID of what is no response is always the sending agent's.
		_ = client.Write(message(serverLID, 0, 0, segment))
	}
	if want := [][3]uint32{{3, 1, 510}, {1, 2, 0}, {5, 3, 70}}; !slices.Equal(seen, want) {
		t.Errorf("flags, numbers and lengths: %v", seen)
	}
	if p.wait(time.Minute); len(readAll(server)) != 0 {
		t.Error("the server's send timed out")
	}
}

func TestARequestIsRepeatedAndThenHandedBack(t *testing.T) {
	p := newPair(1)
	client, server := p.open(clientLID, mad.ClassAdmin, 1), p.open(serverLID, mad.ClassAdmin, 1, mad.Get)
	request := message(serverLID, 100, 2, packet(mad.Get))
	if first, second := client.Write(request), client.Write(request); first != 0 || second != unix.EINVAL {
		t.Errorf("two writes of one ID give %v and %v", first, second)
	}
	p.wait(299 * time.Millisecond)
	copies := readAll(server)
	if len(copies) != 3 || len(readAll(client)) != 0 {
		t.Fatalf("%d copies came, or the timeout came early", len(copies))
	}
	p.wait(time.Millisecond)
	copies[0][headerSize+offMethod] = byte(mad.GetResp)
	_ = server.Write(copies[0])
	p.wait(0)
	if got := readAll(client); len(got) != 1 || len(got[0]) != headerSize+commonEnd || native.Uint32(got[0][offStatus:]) != uint32(unix.ETIMEDOUT) {
		t.Errorf("after the timeout and a late response: %x", got)
	}
}

func TestAMethodHasOneServerAndAResponseOneClient(t *testing.T) {
	p := newPair(1)
	server := p.open(serverLID, mad.ClassAdmin, 1, mad.Get)
	if p.open(serverLID, mad.ClassAdmin, 1, mad.Get, mad.Set) != nil || p.open(serverLID, mad.ClassPerf, 1) != nil {
		t.Error("a method was given out twice, or segments to a class without any")
	}
	server.Close()
	clients := []*File{p.open(clientLID, mad.ClassAdmin, 1), p.open(clientLID, mad.ClassAdmin, 1)}
	for _, client := range clients {
		_ = client.Write(message(serverLID, 100, 0, packet(mad.Get)))
	}
	p.wait(time.Second)
	for _, client := range clients {
		if got := readAll(client); len(got) != 1 || (*mad.Packet)(got[0][headerSize:]).Status() != mad.StatusUnsupported {
			t.Errorf("with no server, a client gets %x", got)
		}
	}
	if p.open(serverLID, mad.ClassAdmin, 1, mad.Get) == nil {
		t.Error("a closed file keeps its methods")
	}
}

func TestSysfs(t *testing.T) {
	p := newPair(1)
	const device = "/sys/class/infiniband/sim0/"
	for path, want := range map[string]string{
		device + "ports/1/state": "4: ACTIVE\n", device + "ports/2/phys_state": "2: Polling\n", device + "ports/1/lid": "0x2\n",
		device + "ports/1/gids/0": "fe80:0000:0000:0000:0000:0000:0000:0015\n", device + "ports/1/pkeys/0": "0xffff\n",
		device + "ports/1/rate": "10 Gb/sec (4X SDR)\n", "/sys/class/infiniband_mad/umad1/port": "2\n",
		device + "ports/3/lid": "", device + "node_type/more": "", "/dev/infiniband/uverbs0": "",
	} {
		if got := p.Lookup(p.ports[serverLID], false, path); !Covers(path) || got.Text != want || want == "" && got.Kind != Missing {
			t.Errorf("%s: %+v", path, got)
		}
	}
	if got := p.Lookup(p.ports[serverLID], true, device+"ports"); !slices.Equal(got.Names, []string{"1"}) {
		t.Errorf("a host that was given one port has %v", got.Names)
	}
}

// A program that does its own segments can send anything to one that leaves them to the kernel.
func FuzzWrite(f *testing.F) {
	for kind := range uint8(6) {
		segment := packet(mad.GetTable)
		putRMPP((*mad.Packet)(segment), kind, flagFirst, 1, 900)
		f.Add(registration(mad.ClassAdmin, 0), message(serverLID, 10, 1, segment), message(serverLID, 0, 0, segment[:60]))
	}
	f.Fuzz(func(t *testing.T, agent, first, second []byte) {
		p := newPair(1)
		client, server := p.Open(p.ports[clientLID], func(bool) {}), p.open(serverLID, mad.ClassAdmin, 1, mad.GetTable)
		for _, request := range []uint32{EnablePKey, RegisterAgent, RegisterAgent2} {
			_ = client.Control(request, slices.Clone(agent[:min(len(agent), ArgumentSize(request))]))
		}
		for _, data := range [][]byte{first, second} {
			_ = client.Write(data)
			p.wait(10 * time.Millisecond)
			for _, got := range readAll(server) {
				if len(got) >= headerSize+adminHeader {
					_ = server.Write(message(clientLID, 0, 1, tableFor(got, make([]byte, 500))))
				}
			}
		}
		client.Close()
		if server.Close(); p.Advance(p.net.Now()) != Never {
			t.Error("a timer outlives its file")
		}
	})
}
