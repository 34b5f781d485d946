// Package tool is what tools can see and change of a rank: its tunables, its
// performance variables and its events. Until one is in use it costs the rank nothing.
package tool

import (
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/param"
)

// Category is a subject that variables and events belong to.
type Category int

// The categories. All holds the others, and nothing else.
const (
	All Category = iota
	Messages
	Progress
	Files
	Job

	Categories
)

// Name is the category's name.
func (c Category) Name() string {
	return [...]string{"weft", "messages", "progress", "files", "job"}[c]
}

// Help says what the category holds.
func (c Category) Help() string {
	return [...]string{
		"Everything that Weft shows to tools.",
		"Messages, those inside collectives, windows and files included.",
		"How a rank waits, and what its helper thread does.",
		"Reading and writing files.",
		"How the job is started and connected.",
	}[c]
}

// Timing says when a tunable is read, and so until when changing it has an effect.
type Timing uint8

// The timings.
const (
	AtLaunch Timing = iota // before the rank can change it, or it must be the same at all ranks
	AtStart                // as the rank joins its job
	Live
)

// Control is a tunable as tools see it.
type Control struct {
	*param.Info
	Category Category
	Timing   Timing
}

// ControlOf describes a tunable.
func ControlOf(info *param.Info) Control {
	switch info {
	case param.EagerLimit.Info, param.UnexpectedLimit.Info:
		return Control{info, Messages, Live}
	case param.YieldWhenIdle.Info, param.AsyncProgress.Info, param.FastCalls.Info:
		return Control{info, Progress, AtStart}
	case param.FileBufferSize.Info, param.FileWriteBehind.Info:
		return Control{info, Files, Live}
	}
	return Control{info, Job, AtLaunch}
}

// Source is where the value of a tunable came from if the program has set it.
const Source = "the program"

// Tune changes a tunable of a rank that is running.
func (o *Observer) Tune(c Control, value string) (err error) {
	if c.Timing != Live {
		return errs.New(errs.UnsupportedOperation, "%s is read only as the job starts; set it with --mca or %s", c.Name, c.Variable())
	}
	o.with(func() {
		params := o.process.Params()
		if failure := params.Assign(c.Name, value, Source); failure != nil {
			err = errs.New(errs.Arg, "%v", failure)
		}
		o.process.Engine().SetLimits(param.EagerLimit.Get(params), param.UnexpectedLimit.Get(params))
	})
	return err
}
