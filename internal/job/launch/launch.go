// Package launch starts ranks, on this host and on others, and sees them to their end.
//
// Each host has a node, which runs that host's ranks. The launcher's own node is
// the root of a tree of them, and holds the head, which makes all decisions: where
// ranks go, what a failure means, and when the run is over. A run is one job and
// all that it spawns.
//
// One thread does it all from one event loop, so that events are judged in the
// order in which they happened. It takes over the process's signals and
// children: a process does one run, and exits.
package launch

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/weft/weft/internal/job/hosts"
	"github.com/weft/weft/internal/job/link"
	"github.com/weft/weft/internal/job/place"
	"github.com/weft/weft/internal/job/profile"
)

// App is one of a job's programs.
type App struct {
	Args   []string // with the program's name first
	Path   string   // where the launcher found it, if it did
	Image  []byte   // the program itself, if other hosts need a copy
	Search string   // directories to look in before PATH
	Base   string   // the working directory of whoever asked
	Dir    string   // the one to run in, if that is another
	// Env is the launcher's environment, and Given what the user set on top of it.
	Env, Given []string
	Ranks      int   // zero for one a slot
	Hosts      []int // indexes into the pool; none stands for all
	Number     int   // its MPI_APPNUM
}

// Settings hold on every host.
type Settings struct {
	Policy         place.Policy
	CPUSet         string
	ReportBindings bool
	TagOutput      bool
	MergeOutput    bool          // the ranks' standard error goes to standard output
	Survive        bool          // the death of a rank does not end its job
	KillGrace      time.Duration // between a forwarded signal and SIGKILL
	Way            link.Way
	ProfileDir     string // where the launcher writes a profile, or empty
	Fanout         int
}

// Config is all that Run needs.
type Config struct {
	Settings
	Apps          []App
	Pool          *hosts.Pool
	InputRank     int           // who reads standard input, or -1
	Timeout       time.Duration // zero for none
	Universe      int           // zero for the pool's slots
	NameDirectory string
	// Spawner, unless it is zero, is a socket to a running process that wants to
	// spawn. That process is the first job, and Apps describes it.
	Spawner int
}

// Run runs a job. Unless every rank ends well, the error says what happened,
// and is a *Failure if ranks may have been started.
func Run(config Config) error {
	if config.ProfileDir != "" {
		if err := profile.Prepare(config.ProfileDir); err != nil {
			return fmt.Errorf("cannot write a profile: %w", err)
		}
	}
	var stderr io.Writer = os.Stderr
	if config.MergeOutput = config.MergeOutput || sameFile(os.Stdout, os.Stderr); config.MergeOutput {
		stderr = os.Stdout
	}
	n, err := newNode(0, config.Settings, os.Stdout, stderr)
	if err != nil {
		return fmt.Errorf("cannot start the job: %w", err)
	}
	n.head = newHead(n, config)
	if config.Spawner != 0 {
		n.head.adoptSpawner()
	} else {
		n.head.submit(&request{apps: config.Apps, policy: config.Policy})
	}
	n.supervise()
	n.head.mournAll()
	return n.head.conclude()
}

func sameFile(a, b *os.File) bool {
	first, err1 := a.Stat()
	second, err2 := b.Stat()
	return err1 == nil && err2 == nil && os.SameFile(first, second)
}
