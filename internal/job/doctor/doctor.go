// Package doctor finds what would keep a job from running well on some hosts, and says how to mend it.
//
// It starts a daemon on each host as the launcher would, so it sees the limits and
// devices that ranks would get.
package doctor

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weft/weft/internal/job/hosts"
	"github.com/weft/weft/internal/job/link"
)

const (
	atOnce = 32 // hosts that are being logged in to
	// neighbours is how many of the hosts after it each tries to reach. So up to nine
	// hosts try all pairs, and the time does not grow beyond.
	neighbours = 8
)

// patient is a host under examination.
type patient struct {
	hosts.Host
	door   link.Door
	helper *link.Helper
	link   *link.Link
	ask    func(question any) (answer any, err error)

	err    error // why it could not be examined
	survey survey
	probed probed
}

// Check examines a pool's hosts and writes a report. It returns the number of problems.
// Fanout is the launcher's, beyond which hosts must log in to each other.
func Check(w io.Writer, pool *hosts.Pool, way link.Way, fanout int) (problems int, err error) {
	registerMessages()
	patients := make([]*patient, len(pool.Hosts))
	for i, host := range pool.Hosts {
		patients[i] = &patient{Host: host}
	}
	if way.Slurm {
		if step := srun(patients, way); step != nil {
			defer step.End(time.Second)
		}
	}
	first := question{Env: append(os.Environ(), way.Tunables...), Secret: rand.Text(), Listen: len(patients) > 1}
	first.Dir, _ = os.Getwd() // then no host has it
	each(patients, func(_ int, p *patient) {
		if p.err == nil {
			p.err = p.connect(way)
		}
		p.survey = consult[survey](p, first)
	})
	defer each(patients, func(_ int, p *patient) { p.dismiss() })

	reached := slices.DeleteFunc(slices.Clone(patients), func(p *patient) bool { return p.err != nil })
	remote := slices.DeleteFunc(slices.Clone(reached), func(p *patient) bool { return p.Local })
	each(reached, func(i int, p *patient) {
		next := probe{Way: way}
		for k := 1; k <= min(neighbours, len(reached)-1); k++ {
			other := reached[(i+k)%len(reached)]
			next.Targets = append(next.Targets, target{other.Name, other.survey})
		}
		if k := slices.Index(remote, p); k >= 0 && !way.Slurm && len(remote) > fanout {
			next.LogIn = remote[(k+1)%len(remote)].Name
		}
		p.probed = consult[probed](p, next)
	})
	return report(w, patients, diagnose(patients, way))
}

func each(patients []*patient, do func(int, *patient)) {
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, p := range patients {
		group.Go(func() error { do(i, p); return nil })
	}
	_ = group.Wait() // errors stay with their hosts
}

// srun starts the daemons, and again without any host that keeps the step from starting.
func srun(patients []*patient, way link.Way) *link.Step {
	const attempts = 4
	for attempt := 1; ; attempt++ {
		left := slices.DeleteFunc(slices.Clone(patients), func(p *patient) bool { return p.Local || p.err != nil })
		if len(left) == 0 {
			return nil
		}
		names := make([]string, len(left))
		for i, p := range left {
			names[i] = p.Name
		}
		var doors []link.Door
		step, err := way.Srun(names, link.Examine)
		if err == nil {
			doors, err = step.Doors()
		}
		blame, blamed := errors.AsType[*link.HostError](err)
		for i, p := range left {
			if err == nil {
				p.door = doors[i]
			} else if !blamed || attempt == attempts || slices.Contains(blame.Hosts, p.Name) {
				p.err = err
			}
		}
		if err == nil {
			return step
		}
	}
}

func (p *patient) connect(way link.Way) (err error) {
	switch {
	case p.Local:
		p.ask = new(examiner).answer
		return nil
	case way.Slurm:
		p.link, err = way.Enter(context.Background(), p.door)
	default:
		if p.helper, err = way.Shell(p.Name, link.Examine); err == nil {
			p.link, err = way.Connect(p.helper)
		}
	}
	p.ask = func(question any) (any, error) {
		p.link.Send(question)
		answer, err := p.link.Receive()
		if err != nil && p.helper != nil {
			err = p.helper.Explain(err)
		}
		return answer, err
	}
	return err
}

// consult returns the zero answer if the host has failed, now or before.
func consult[Answer any](p *patient, question any) (typed Answer) {
	if p.err != nil {
		return typed
	}
	answer, err := p.ask(question)
	typed, ok := answer.(Answer)
	if p.err = err; err == nil && !ok {
		p.err = fmt.Errorf("its daemon answered %.200s", strings.TrimSpace(fmt.Sprint(answer)))
	}
	return typed
}

func (p *patient) dismiss() {
	if p.link != nil {
		p.link.Close()
	}
	if p.helper != nil {
		p.helper.End(time.Second)
	}
}
