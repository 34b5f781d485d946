package launch

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/pmi/wire"
)

// A launcher's address holds its process's number, by which users name its job. Whoever
// connects to it from an asker's address gets the job's stacks, if it is the same user.
const (
	launcherPrefix = "@weft/run/"
	daemonPrefix   = "@weft/host/"
	askerPrefix    = "@weft/stacks/"
)

func (n *node) newAddress() string {
	if n.tree.ID != 0 {
		return daemonPrefix + rand.Text()
	}
	return fmt.Sprintf("%s%d/%s", launcherPrefix, os.Getpid(), rand.Text())
}

// serveAsker reports whether a new connection is an asker's, and then takes it over.
func (n *node) serveAsker(socket int, from unix.Sockaddr) bool {
	if name, ok := from.(*unix.SockaddrUnix); !ok || !strings.HasPrefix(name.Name, askerPrefix) || n.head == nil {
		return false
	}
	if peer, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED); err != nil || int(peer.Uid) != os.Geteuid() {
		refuse(socket, "only its owner can ask")
		return true
	}
	n.head.portray(func(lines []string, _ bool) {
		_ = wire.Send(socket, wire.Message{Kind: wire.Answer, Text: strings.Join(lines, "\n")}) // it may have given up
		release(socket)
	})
	return true
}

// Running is a job whose launcher is on this host.
type Running struct {
	PID     int
	Own     bool // it is this user's
	Command string
	address string
}

// List returns the running jobs, without a word to any.
func List() (jobs []Running, err error) {
	sockets, err := os.ReadFile("/proc/net/unix")
	if err != nil {
		return nil, err
	}
	for word := range strings.FieldsSeq(string(sockets)) {
		rest, ours := strings.CutPrefix(word, launcherPrefix)
		number, _, _ := strings.Cut(rest, "/")
		var process unix.Stat_t
		pid, err := strconv.Atoi(number)
		if !ours || err != nil || slices.ContainsFunc(jobs, func(j Running) bool { return j.address == word }) || unix.Stat("/proc/"+number, &process) != nil {
			continue
		}
		command, _ := os.ReadFile("/proc/" + number + "/cmdline") // it may have just ended
		jobs = append(jobs, Running{pid, int(process.Uid) == os.Geteuid(), strings.TrimSpace(strings.ReplaceAll(string(command), "\x00", " ")), word})
	}
	slices.SortFunc(jobs, func(a, b Running) int { return a.PID - b.PID })
	return jobs, nil
}

// Stacks asks a job's launcher for the stacks and the pending operations of its ranks.
func (j Running) Stacks() (string, error) {
	socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return "", err
	}
	defer release(socket)
	patience := unix.NsecToTimeval(int64(2 * roundLimit))
	if err := errors.Join(unix.Bind(socket, &unix.SockaddrUnix{Name: askerPrefix + rand.Text()}),
		unix.SetsockoptTimeval(socket, unix.SOL_SOCKET, unix.SO_RCVTIMEO, &patience), unix.Connect(socket, &unix.SockaddrUnix{Name: j.address})); err != nil {
		return "", err
	}
	// Anyone can listen at any name.
	if peer, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED); err != nil || int(peer.Pid) != j.PID {
		return "", errors.New("another process listens in its launcher's name")
	}
	switch m, _, err := wire.Receive(socket); {
	case errors.Is(err, unix.EAGAIN):
		return "", errors.New("its launcher does not answer, and may be stopped")
	case err != nil:
		return "", errors.New("it has ended")
	case m.Kind != wire.Answer:
		return "", errors.New(m.Text)
	default:
		return m.Text, nil
	}
}
