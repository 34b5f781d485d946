package pmi

import (
	"bufio"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/pmi/layout"
	"github.com/weft/weft/internal/job/pmi/wire"
)

// pmi1 speaks version 1 of PMI, lines of key=value, which Hydra and srun --mpi=pmi2 both serve.
type pmi1 struct {
	socket descriptor
	lines  *bufio.Reader
	space  string
	rank   int
}

// descriptor is raw, since a collection would close an os.File.
type descriptor int

func (d descriptor) Read(p []byte) (n int, err error) {
	for {
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(d), Events: unix.POLLIN}}, -1) // the read tells
		switch n, err = unix.Read(int(d), p); {
		case errors.Is(err, unix.EINTR) || errors.Is(err, unix.EAGAIN):
		case n > 0:
			return n, nil
		case err == nil:
			return 0, io.EOF
		default:
			return 0, err
		}
	}
}

// Values hold no space, equals sign or semicolon, which some servers would take apart.
var valueEncoding = base64.RawURLEncoding

func openPMI(socket int) (store, error) {
	unix.CloseOnExec(socket)
	p := &pmi1{socket: descriptor(socket), lines: bufio.NewReader(descriptor(socket))}
	if _, err := p.call("init pmi_version=1 pmi_subversion=1"); err != nil {
		return nil, err
	}
	reply, err := p.call("get_my_kvsname")
	p.space = reply["kvsname"]
	return p, err
}

func (p *pmi1) send(command string) error {
	return wire.Retry(func() error { return unix.Send(int(p.socket), []byte("cmd="+command+"\n"), unix.MSG_NOSIGNAL) })
}

func (p *pmi1) call(command string) (reply map[string]string, err error) {
	var line string
	if err = p.send(command); err == nil {
		line, err = p.lines.ReadString('\n')
	}
	name, _, _ := strings.Cut(command, " ")
	if err != nil {
		return nil, fmt.Errorf("the launcher did not answer PMI's %s: %w", name, err)
	}
	reply = map[string]string{}
	for word := range strings.FieldsSeq(line) {
		key, value, _ := strings.Cut(word, "=")
		reply[key] = value
	}
	if code, ok := reply["rc"]; ok && code != "0" {
		return nil, fmt.Errorf("the launcher refused PMI's %s: %.100q", name, strings.TrimSpace(line))
	}
	return reply, nil
}

func (p *pmi1) describe() (place wire.Place, size int, err error) {
	size, err1 := strconv.Atoi(os.Getenv("PMI_SIZE"))
	rank, err2 := strconv.Atoi(os.Getenv("PMI_RANK"))
	if err1 != nil || err2 != nil || rank < 0 || rank >= size || size > wire.MaxRanks {
		return place, 0, errors.New("PMI_FD is set, but PMI_RANK and PMI_SIZE give no rank of a job")
	}
	place.Rank, p.rank = rank, rank
	// A launcher need know none of these.
	ask := func(command, field string) string {
		reply, _ := p.call(command)
		return reply[field]
	}
	place.AppNum, _ = strconv.Atoi(ask("get_appnum", "appnum"))
	place.Universe, _ = strconv.Atoi(ask("get_universe_size", "size"))
	place.AppNum, place.Map = max(place.AppNum, 0), readMapping(ask("get kvsname="+p.space+" key=PMI_process_mapping", "value"), size)
	return place, size, nil
}

// readMapping reads (vector,(0,1,4),(1,2,1)), whose triples are a first host, a number
// of hosts and the ranks of each, and repeat until all are placed. It returns nil if it cannot.
func readMapping(text string, size int) layout.Map {
	text, ok := strings.CutPrefix(text, "(vector,")
	words := strings.FieldsFunc(text, func(r rune) bool { return r == '(' || r == ')' || r == ',' })
	if !ok || !strings.HasSuffix(text, "))") || len(words) == 0 || len(words)%3 != 0 {
		return nil
	}
	hostOf := make([]int, 0, size)
	for i := 0; len(hostOf) < size; i = (i + 3) % len(words) {
		var triple [3]int
		for k := range triple {
			number, err := strconv.ParseUint(words[i+k], 10, 24)
			if triple[k] = int(number); err != nil || k > 0 && number == 0 {
				return nil
			}
		}
		for n := 0; n < triple[1]*triple[2] && len(hostOf) < size; n++ {
			hostOf = append(hostOf, triple[0]+n/triple[2])
		}
	}
	m, _ := layout.New(hostOf)
	return m
}

// put marks each value, since an empty one is an error.
func (p *pmi1) put(key string, value []byte) error {
	if len(value) > wire.MaxCard { // Slurm would lose it, and report success
		return fmt.Errorf("%d bytes are too many for PMI", len(value))
	}
	_, err := p.call(fmt.Sprintf("put kvsname=%s key=%s-%d value=w%s", p.space, key, p.rank, valueEncoding.EncodeToString(value)))
	return err
}

func (p *pmi1) get(rank int, key string) ([]byte, error) {
	reply, err := p.call(fmt.Sprintf("get kvsname=%s key=%s-%d", p.space, key, rank))
	if err != nil {
		return nil, err
	}
	value, ok := strings.CutPrefix(reply["value"], "w")
	if !ok {
		return nil, fmt.Errorf("the launcher has no %s of rank %d", key, rank)
	}
	return valueEncoding.DecodeString(value)
}

func (p *pmi1) fence() error {
	_, err := p.call("barrier_in")
	return err
}

func (p *pmi1) finalize() error {
	_, err := p.call("finalize")
	return err
}

func (p *pmi1) abort(code int) { _ = p.send("abort exitcode=" + strconv.Itoa(code)) } // exiting is all that is left
