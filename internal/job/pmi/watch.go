package pmi

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/param"
)

// watch does two things that Weft's launcher does and others do not. It gives the
// ranks of a host one segment. And it ends the job when a rank dies or a host is
// cut off, which srun would leave the other ranks waiting for.
//
// Each rank is connected to its host's first rank, and those to each other in a
// tree. The kernel answers for a connection, so no rank is ever too busy to.
type watch struct {
	job      *foreign
	host     int
	ranks    []int32 // of this host
	params   *param.Set
	patience time.Duration
	secret   [32]byte
	local    *net.UnixListener
	remote   *net.TCPListener

	mu    sync.Mutex
	peers []net.Conn
	state byte
}

// What a rank says of itself. The last that it said counts when its connection ends.
const (
	working  = 'w'
	finished = 'f'
	failed   = 'x' // and has said why
)

// member is what a rank tells its host's first rank.
type member struct {
	secret [32]byte
	rank   int64
	cpus   [128]uint64
}

func (m *member) bytes() []byte { return unsafe.Slice((*byte)(unsafe.Pointer(m)), unsafe.Sizeof(*m)) }

func newWatch(job *foreign, params *param.Set) *watch {
	host := job.hosts.Of(job.rank)
	return &watch{job: job, host: host, ranks: job.hosts.Ranks(host), params: params, patience: param.HostTimeout.Get(params), state: working}
}

func (w *watch) leads() bool { return int(w.ranks[0]) == w.job.rank }

// open has a host's first rank listen, and say where.
func (w *watch) open() (err error) {
	if !w.leads() {
		return nil
	}
	address := "@weft/host/" + rand.Text()
	if w.local, err = net.ListenUnix("unix", &net.UnixAddr{Name: address, Net: "unix"}); err != nil {
		return err
	}
	remote, err := w.listenForHosts()
	if err != nil {
		return err
	}
	return w.job.put(hostKey, []byte(address+" "+remote))
}

// start returns the host's segment, and how many CPUs its ranks may use between them.
func (w *watch) start(secret [32]byte) (segment, cpus int, err error) {
	w.secret = secret
	self := member{secret: secret, rank: int64(w.job.rank)}
	_, _, _ = unix.RawSyscall(unix.SYS_SCHED_GETAFFINITY, 0, unsafe.Sizeof(self.cpus), uintptr(unsafe.Pointer(&self.cpus))) // then one CPU is assumed
	if !w.leads() {
		return w.follow(&self)
	}
	if err := w.linkHosts(); err != nil {
		return -1, 0, err
	}
	return w.lead(&self)
}

func (w *watch) lead(self *member) (segment, cpus int, err error) {
	defer w.local.Close() //nolint:errcheck // holds no data
	if segment, err = unix.MemfdCreate("weft", unix.MFD_CLOEXEC); err != nil {
		return -1, 0, fmt.Errorf("no shared memory: %w", err)
	}
	var members []*net.UnixConn
	for len(members) < len(w.ranks)-1 {
		conn, err := w.local.AcceptUnix()
		if err != nil {
			return -1, 0, err
		}
		var m member
		if !ours(conn) || !readWithin(conn, m.bytes()) || subtle.ConstantTimeCompare(m.secret[:], self.secret[:]) != 1 {
			_ = conn.Close()
			continue
		}
		for i, word := range m.cpus {
			self.cpus[i] |= word
		}
		members = append(members, conn)
		w.add(conn, int(m.rank), working)
	}
	for _, word := range self.cpus {
		cpus += bits.OnesCount64(word)
	}
	cpus = max(cpus, 1)
	for _, conn := range members {
		send(conn, fmt.Appendf(nil, "%08d", cpus), unix.UnixRights(segment)...)
	}
	return segment, cpus, nil
}

func (w *watch) follow(self *member) (segment, cpus int, err error) {
	leader := int(w.ranks[0])
	where, err := w.job.get(leader, hostKey)
	if err != nil {
		return -1, 0, err
	}
	address, _, _ := strings.Cut(string(where), " ")
	var conn *net.UnixConn
	for {
		if conn, err = net.DialUnix("unix", nil, &net.UnixAddr{Name: address, Net: "unix"}); !errors.Is(err, unix.EAGAIN) {
			break
		}
		time.Sleep(time.Millisecond) // its backlog is full
	}
	if err != nil || !ours(conn) {
		return -1, 0, fmt.Errorf("cannot reach rank %d on the same host; it has ended, or is another user's or in another network namespace", leader)
	}
	answer, rights := make([]byte, 8), make([]byte, unix.CmsgSpace(4))
	send(conn, self.bytes())
	_, size, _, _, _ := conn.ReadMsgUnix(answer, rights)
	var fds []int
	if controls, err := unix.ParseSocketControlMessage(rights[:max(size, 0)]); err == nil && len(controls) == 1 {
		fds, _ = unix.ParseUnixRights(&controls[0]) // counted below
	}
	if cpus, err = strconv.Atoi(string(answer)); err != nil || len(fds) != 1 {
		return -1, 0, fmt.Errorf("rank %d did not hand over the shared memory of its host", leader)
	}
	w.add(conn, leader, working)
	return fds[0], cpus, nil
}

// ours reports whether the other end is this user's.
func ours(conn *net.UnixConn) (same bool) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // which leaves same false
			peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
			same = err == nil && int(peer.Uid) == os.Geteuid()
		})
	}
	return same
}

// readWithin fills p, unless the other end takes longer than any rank would.
func readWithin(conn net.Conn, p []byte) bool {
	const limit = 30 * time.Second
	_ = conn.SetReadDeadline(time.Now().Add(limit)) // every socket takes one
	_, err := io.ReadFull(conn, p)
	_ = conn.SetReadDeadline(time.Time{})
	return err == nil
}

// send cannot raise SIGPIPE, which a C program's thread would die of. A rank that
// has gone need not hear, and whoever reads from it notices.
func send(conn net.Conn, data []byte, rights ...byte) {
	if raw, err := conn.(syscall.Conn).SyscallConn(); err == nil {
		_ = raw.Write(func(fd uintptr) bool {
			return !errors.Is(unix.Sendmsg(int(fd), data, rights, nil, unix.MSG_NOSIGNAL), unix.EAGAIN)
		})
	}
}

// add watches the connection to a rank, which counts as in some state until it says another.
func (w *watch) add(conn net.Conn, rank int, assumed byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.peers = append(w.peers, conn); w.state != assumed {
		send(conn, []byte{w.state})
	}
	go func() {
		said, err := []byte{assumed}, error(nil)
		for err == nil && said[0] != failed {
			_, err = conn.Read(said)
		}
		w.mu.Lock()
		quiet := w.state != working
		w.mu.Unlock()
		if said[0] == finished || quiet {
			return
		}
		if said[0] != failed {
			w.report(rank, err)
		}
		w.say(failed)
		time.Sleep(lastWords)
		os.Exit(1)
	}()
}

// lastWords lets the launcher print the cause, and take its status from there.
const lastWords = 500 * time.Millisecond

func (w *watch) report(rank int, err error) {
	name := make(chan string, 1)
	go func() { name <- Layout{w.job.hosts, w.job}.Name(w.job.hosts.Of(rank)) }()
	host := "another host"
	select {
	case host = <-name:
	case <-time.After(lastWords): // the launcher is busy with a fence
	}
	if errors.Is(err, io.EOF) || errors.Is(err, unix.ECONNRESET) {
		fmt.Fprintf(os.Stderr, "weft: rank %d on %s ended without finalizing\n", rank, host)
	} else {
		fmt.Fprintf(os.Stderr, "weft: host %s was lost: nothing was heard from it for %v\n", host, w.patience)
	}
	w.say(failed)
	time.Sleep(lastWords / 2)
	w.job.fail(1)
}

// say tells this rank's state to those that watch it.
func (w *watch) say(state byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.state == state || w.state == failed {
		return
	}
	w.state = state
	for _, conn := range w.peers {
		send(conn, []byte{state})
	}
}
