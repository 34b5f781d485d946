package pmi

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/weft/weft/internal/job/pmi/reach"
)

const (
	watchFanout  = 16
	maxAddresses = 10          // that fit a launcher's value beside the rest
	linkTime     = time.Minute // after which a host that has not connected goes unwatched
)

// below returns the range of hosts that connect to this one.
func (w *watch) below() (first, end int) {
	count := w.job.hosts.Count()
	return min(count, w.host*watchFanout+1), min(count, (w.host+1)*watchFanout+1)
}

// listenForHosts returns the addresses at which the hosts below can connect, if there are any.
func (w *watch) listenForHosts() (addresses string, err error) {
	if first, end := w.below(); first == end {
		return "", nil
	}
	var own []netip.Addr
	if w.remote, own, err = reach.Listen(w.params); err != nil {
		return "", err
	}
	words := []string{strconv.Itoa(w.remote.Addr().(*net.TCPAddr).Port)}
	for _, address := range own[:min(len(own), maxAddresses)] {
		words = append(words, address.String())
	}
	return strings.Join(words, " "), nil
}

// linkHosts connects in the background, since a job whose hosts are joined only by RDMA must still run.
func (w *watch) linkHosts() error {
	if w.remote != nil {
		go w.admitHosts()
	}
	if w.host == 0 {
		return nil
	}
	above := int(w.job.hosts.Ranks((w.host - 1) / watchFanout)[0])
	where, err := w.job.get(above, hostKey)
	words := strings.Fields(string(where))
	if err != nil || len(words) < 2 {
		return err
	}
	dialing, connected := context.WithTimeout(context.Background(), linkTime)
	time.AfterFunc(linkTime, connected)
	var first sync.Once
	for _, text := range reach.Elsewhere(words[2:]) {
		go func() {
			conn, err := new(net.Dialer).DialContext(dialing, "tcp", net.JoinHostPort(text, words[1]))
			if err != nil {
				return
			}
			// Only the connection that is kept gives its proof.
			kept, theirs, ours := false, make([]byte, sha256.Size+nonceSize), nonce()
			if _, err := conn.Write(ours); err == nil && readWithin(conn, theirs) && hmac.Equal(theirs[nonceSize:], w.proof("above", above, ours)) {
				first.Do(func() { kept = true })
			}
			if !kept {
				_ = conn.Close()
				return
			}
			connected()
			_, _ = conn.Write(w.proof("below", w.job.rank, theirs[:nonceSize])) // its end is noticed
			w.addHost(conn, above)
		}()
	}
	return nil
}

// admitHosts closes the port once all hosts below have connected. Strangers change nothing.
func (w *watch) admitHosts() {
	defer w.remote.Close()                             //nolint:errcheck // holds no data
	_ = w.remote.SetDeadline(time.Now().Add(linkTime)) // every socket takes one
	first, end := w.below()
	var mu sync.Mutex
	awaited := map[int]bool{}
	for host := first; host < end; host++ {
		awaited[int(w.job.hosts.Ranks(host)[0])] = true
	}
	for {
		conn, err := w.remote.Accept()
		if err != nil {
			return
		}
		go func() {
			theirs, ours, proof := make([]byte, nonceSize), nonce(), make([]byte, sha256.Size)
			if readWithin(conn, theirs) {
				_, _ = conn.Write(append(ours, w.proof("above", w.job.rank, theirs)...)) // the read tells
				readWithin(conn, proof)
			}
			mu.Lock()
			defer mu.Unlock()
			for rank := range awaited {
				if hmac.Equal(proof, w.proof("below", rank, ours)) {
					if delete(awaited, rank); len(awaited) == 0 {
						_ = w.remote.Close()
					}
					w.addHost(conn, rank)
					return
				}
			}
			_ = conn.Close()
		}()
	}
}

const nonceSize = 16

func nonce() []byte {
	n := make([]byte, nonceSize)
	_, _ = rand.Read(n) // never fails
	return n
}

// proof is a rank's answer to a challenge. The side keeps it from being passed on.
func (w *watch) proof(side string, rank int, challenge []byte) []byte {
	mac := hmac.New(sha256.New, w.secret[:])
	mac.Write([]byte("weft watch " + side + " " + strconv.Itoa(rank) + " " + string(challenge)))
	return mac.Sum(nil)
}

func (w *watch) addHost(conn net.Conn, rank int) {
	const mostProbes = 100
	interval := max(time.Second, w.patience/mostProbes)
	probes := net.KeepAliveConfig{Enable: w.patience > 0, Idle: interval, Interval: interval, Count: max(1, int(w.patience/interval)-1)}
	_ = conn.(*net.TCPConn).SetKeepAliveConfig(probes) // then only a rank's end is noticed
	// It may finish and exit before it has taken the connection in.
	w.add(conn, rank, finished)
}
