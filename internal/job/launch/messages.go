package launch

import (
	"encoding/gob"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/link"
	"github.com/weft/weft/internal/job/place"
	"github.com/weft/weft/internal/job/pmi/wire"
	"github.com/weft/weft/internal/job/tree"
)

// Orders go from the head down the tree.
type (
	// setup is a daemon's first message. Its own host is the first of its subtree's.
	setup struct {
		Settings
		ID    int
		Hosts []address
	}
	address struct {
		Name string
		Door link.Door // under Slurm
	}

	// jobSpec starts a job.
	jobSpec struct {
		Number    int // from 1
		Apps      []App
		Place     wire.Place // as far as all ranks share it
		Nodes     tree.List  // of the hosts in Place.Map
		Policy    place.Policy
		InputRank int
	}

	cancel struct{ Job int } // kills a job whose spawn has failed
	forget struct{ Job int } // follows its end
	// forward is a signal that the launcher has caught.
	forward struct {
		Signal unix.Signal
		Again  bool // the user is out of patience
	}
	stop struct{ Delay time.Duration } // ends all ranks
	quit struct{}                      // every job has ended

	answer struct {
		Node, Ticket int
		Message      wire.Message
	}
)

// Reports go up to the head.
type (
	ready    struct{ Hosts []capacity }
	capacity struct {
		Node  int
		Slots int // under the run's policy
		Cores int
		Arch  string
		Err   string // why it cannot take ranks
	}

	// opened says that some rank has joined a job for the so-manyth time. It goes back down too.
	opened struct{ Job, Worlds int }
	hello  struct {
		Job, Rank int
		Release   string
	}

	failure struct {
		Node   int
		Job    int // zero if the node itself failed
		Rank   int // or -1 for all on the node
		Status int
		What   string
		Signal unix.Signal // that killed the rank
		// Provisional says that the rank's exit status will tell more, and Mild
		// that the other ranks may go on.
		Provisional, Mild bool
		// What a run that survives has lost: a rank of the world with that identity, or so many nodes.
		Lost  uint64
		Hosts int
	}

	// interrupted says that a daemon has caught a signal that asks it to end.
	interrupted struct {
		Node   int
		Signal unix.Signal
	}
	notice struct{ Text string }

	// question is a rank's, which only the head can answer.
	question struct {
		Node, Ticket int
		Job, App     int
		Message      wire.Message
	}

	// A daemon ends with gone, once no process is left in its subtree, and then
	// with farewell, once all their output has left.
	gone     struct{}
	farewell struct {
		Notes []string
		Lost  []string // why output did not arrive
	}
)

// registerMessages is left until a run has another host, so that the rest start sooner.
var registerMessages = sync.OnceFunc(func() {
	for _, message := range append(tree.Messages(),
		setup{}, &jobSpec{}, cancel{}, forget{}, forward{}, stop{}, quit{}, answer{},
		wire.Departure{}, []wire.Departure{},
		ready{}, opened{}, hello{}, failure{}, interrupted{}, notice{}, leaked{}, question{}, gone{}, farewell{},
		stalled{}, survey{}, findings{}, autopsy{}, measured{}) {
		gob.Register(message)
	}
})
