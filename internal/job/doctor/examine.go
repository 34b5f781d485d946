package doctor

import (
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/link"
	"github.com/weft/weft/internal/job/place"
	"github.com/weft/weft/internal/job/pmi/reach"
	"github.com/weft/weft/internal/msg/transport/mesh"
	"github.com/weft/weft/internal/msg/transport/network"
	"github.com/weft/weft/internal/msg/transport/verbs"
	"github.com/weft/weft/internal/param"
)

// question asks a host for its survey.
type question struct {
	Env    []string // that ranks would get
	Dir    string
	Secret string
	Listen bool // other hosts are going to probe it
}

// survey is what a host finds out alone. An error is text, and empty for none.
type survey struct {
	Machine, Arch           string
	Cores                   int
	LockedMemory, OpenFiles uint64
	HasDir                  bool

	Devices   []verbs.Device
	WantsRDMA bool
	Port      string // that ranks would use
	Addresses []string
	TCPPort   int

	TunablesErr, MemoryErr, RDMAErr, ListenErr string
}

var registerMessages = sync.OnceFunc(func() {
	for _, message := range []any{question{}, survey{}, probe{}, probed{}} {
		gob.Register(message)
	}
})

// examiner answers for this host.
type examiner struct {
	secret string
	port   *verbs.Port // or nil
}

// Serve answers the doctor at the other end of a link, until it hangs up.
func Serve(doctor *link.Link) error {
	registerMessages()
	var e examiner
	for {
		message, err := doctor.Receive()
		if errors.Is(err, link.ErrClosed) {
			return nil
		} else if err == nil {
			message, err = e.answer(message)
		}
		if err != nil {
			return err
		}
		doctor.Send(message)
	}
}

func (e *examiner) answer(message any) (any, error) {
	switch m := message.(type) {
	case question:
		return e.survey(m), nil
	case probe:
		return e.probe(m), nil
	}
	return nil, fmt.Errorf("the doctor sent a %T", message)
}

func text(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func (e *examiner) survey(q question) survey {
	e.secret = q.Secret
	s := survey{Machine: mesh.Machine(), Arch: runtime.GOARCH, HasDir: unix.Access(q.Dir+"/.", unix.X_OK) == nil}
	if allowed, err := place.Allowed(); err == nil {
		s.Cores = place.Policy{}.Slots(place.NewMachine(os.DirFS("/"), allowed))
	}
	var locked, files unix.Rlimit
	_, _ = unix.Getrlimit(unix.RLIMIT_MEMLOCK, &locked), unix.Getrlimit(unix.RLIMIT_NOFILE, &files) // which fail only for other resources
	s.LockedMemory, s.OpenFiles = locked.Cur, files.Max
	memory, err := unix.MemfdCreate("weft", unix.MFD_CLOEXEC)
	if s.MemoryErr = text(err); err == nil {
		_ = unix.Close(memory)
	}
	params, err := param.LoadFrom(q.Env)
	if s.TunablesErr = text(err); err != nil {
		params = param.Defaults()
	}

	s.Devices, err = verbs.Devices()
	if s.WantsRDMA = param.Transports.Get(params).Verbs; err == nil && s.WantsRDMA {
		if e.port, err = verbs.Open(network.VerbsChoice(params, 0)); err == nil {
			s.Port = e.port.String()
		}
	}
	if s.WantsRDMA && (!errors.Is(err, verbs.ErrNoDevice) || !param.Transports.Get(params).TCP) {
		s.RDMAErr = text(err)
	}

	interfaces, err := mesh.Interfaces(param.TCPInclude.Get(params), param.TCPExclude.Get(params))
	for _, i := range interfaces {
		s.Addresses = append(s.Addresses, i.Address.Addr().String())
	}
	if err == nil && q.Listen {
		var listener *net.TCPListener
		if listener, _, err = reach.Listen(params); err == nil {
			s.TCPPort = listener.Addr().(*net.TCPAddr).Port
			go e.serve(listener)
		}
	}
	s.ListenErr = text(err)
	return s
}
