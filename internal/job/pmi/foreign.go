package pmi

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/pmi/layout"
	"github.com/weft/weft/internal/job/pmi/release"
	"github.com/weft/weft/internal/job/pmi/wire"
	"github.com/weft/weft/internal/param"
)

// store is the table of keys and values that another launcher keeps for a job.
type store interface {
	// describe returns this rank's place as far as the launcher knows it. Without a
	// Map, the job's size is all that is known of its hosts.
	describe() (place wire.Place, size int, err error)
	put(key string, value []byte) error
	fence() error // waits for all ranks, and shows each what the others have put
	get(rank int, key string) ([]byte, error)
	finalize() error
	abort(code int)
}

// The keys that ranks put.
const (
	jobKey  = "weft-job"  // rank 0: release, version, identity
	nameKey = "weft-name" // each host's first rank, or all if the launcher gives no map
	hostKey = "weft-host" // each host's first rank: where the others find it
	cardKey = "weft-card"
)

// joinedVariable marks the children of a rank, which inherit the variables that made it one.
const joinedVariable = "WEFT_JOINED_AS"

// sizeVariables are set by launchers that start several processes.
var sizeVariables = []string{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS", "MV2_COMM_WORLD_SIZE", "FLUX_JOB_SIZE", "JSM_NAMESPACE_SIZE"}

// joinForeign joins the job of another launcher, or returns a job of one if there is none.
func joinForeign() (*Client, error) {
	size, sizeVariable := 0, ""
	for _, name := range sizeVariables {
		if size == 0 {
			size, _ = strconv.Atoi(os.Getenv(name))
			sizeVariable = name
		}
	}
	var identity string
	for _, name := range []string{"PMIX_NAMESPACE", "PMIX_RANK", "PMI_FD", "PMI_RANK", "SLURM_JOB_ID", "SLURM_STEP_ID"} {
		identity += os.Getenv(name) + "/"
	}
	socket, err := strconv.Atoi(os.Getenv("PMI_FD"))
	if err == nil {
		_, err = unix.Getpeername(socket)
	}
	var s store
	switch hasSocket := err == nil; {
	case size == 1, !hasSocket && os.Getenv(joinedVariable) == identity:
		return Alone(), nil
	case hasSocket:
		s, err = openPMI(socket)
	case os.Getenv("PMIX_NAMESPACE") != "":
		s, err = openPMIx()
	case os.Getenv("PMI_FD") != "":
		err = fmt.Errorf("descriptor %s (PMI_FD) leads to no launcher; a wrapper must leave it open", os.Getenv("PMI_FD"))
	case os.Getenv("PMI_PORT") != "":
		err = errors.New("the launcher offers PMI on a port (PMI_PORT), and Weft needs a descriptor; leave out -pmi-port, or use Weft's mpirun")
	case size > 1 && sizeVariable == "SLURM_STEP_NUM_TASKS":
		err = fmt.Errorf("srun started this as one of %d processes, which cannot find each other; "+
			"use `srun --mpi=pmi2`, `srun --mpi=pmix` or Weft's mpirun, or unset %s to run each alone", size, sizeVariable)
	case size > 1:
		err = fmt.Errorf("another launcher started this as one of %d processes, which cannot find each other; "+
			"use `weft run` or Weft's mpirun, or unset %s to run alone", size, sizeVariable)
	default:
		return Alone(), nil
	}
	if err != nil {
		return nil, err
	}
	c, err := meet(s)
	if err != nil {
		// Not every launcher ends the other ranks, which wait for this one.
		fmt.Fprintln(os.Stderr, "weft: cannot join the job:", err)
		s.abort(1)
		return nil, err
	}
	return c, os.Setenv(joinedVariable, identity)
}

// foreign is a launcher other than Weft's.
type foreign struct {
	rank  int
	hosts layout.Map
	watch *watch

	mu        sync.Mutex
	store     store // nil after finalize
	published bool
	kept      [][]byte // every rank's card, for sessions that come later
}

// meet does among the ranks what Weft's launcher would have done for them.
func meet(s store) (*Client, error) {
	params, err := param.Load()
	if err != nil {
		return nil, err
	}
	place, size, err := s.describe()
	if err != nil {
		return nil, err
	}
	name, _ := os.Hostname() // then all hosts look alike, and their ranks fail to meet
	if place.Map == nil {
		if place.Map, err = compareNames(s, name, size); err != nil {
			return nil, err
		}
	} else if int(place.Map.Ranks(place.Map.Of(place.Rank))[0]) == place.Rank {
		if err := s.put(nameKey, []byte(name)); err != nil {
			return nil, err
		}
	}
	f := &foreign{rank: place.Rank, hosts: place.Map, store: s}
	f.watch = newWatch(f, params)
	if place.Rank == 0 {
		job, secret := NewIdentity()
		text := fmt.Appendf(nil, "%s %d\n", release.Name(), wire.Version)
		err = s.put(jobKey, append(binary.LittleEndian.AppendUint64(text, job), secret[:]...))
	}
	if err = errors.Join(err, f.watch.open()); err != nil {
		return nil, err
	}
	if err := s.fence(); err != nil {
		return nil, err
	}
	if err := readJob(s, &place); err != nil {
		return nil, err
	}
	place.Home, place.Cluster, place.Universe = -1, place.Map.Count() > 1, max(place.Universe, size)
	segment, cpus, err := f.watch.start(place.Secret)
	place.CPUs = cpus
	return newClient(place, segment, f), err
}

// compareNames finds out which ranks share a host the slow way.
func compareNames(s store, own string, size int) (layout.Map, error) {
	if err := errors.Join(s.put(nameKey, []byte(own)), s.fence()); err != nil {
		return nil, err
	}
	hostOf, first := make([]int, size), map[string]int{}
	for rank := range hostOf {
		name, err := s.get(rank, nameKey)
		if err != nil {
			return nil, err
		}
		if _, seen := first[string(name)]; !seen {
			first[string(name)] = rank
		}
		hostOf[rank] = first[string(name)]
	}
	m, _ := layout.New(hostOf)
	return m, nil
}

func readJob(s store, place *wire.Place) error {
	value, err := s.get(0, jobKey)
	if err != nil {
		return fmt.Errorf("rank 0 does not use Weft: %w", err)
	}
	line, identity, _ := strings.Cut(string(value), "\n")
	theirs, version, _ := strings.Cut(line, " ")
	if version != strconv.Itoa(wire.Version) || len(identity) != 8+len(place.Secret) ||
		theirs != release.Name() && theirs != release.Unnamed && release.Name() != release.Unnamed {
		host, _ := os.Hostname()
		return fmt.Errorf("rank %d on %s has Weft %s, and rank 0 has Weft %.60s; all ranks of a job need one release", place.Rank, host, release.Name(), theirs)
	}
	place.Job = binary.LittleEndian.Uint64([]byte(identity))
	copy(place.Secret[:], identity[8:])
	return nil
}

// use calls the store, which serves one caller at a time.
func (f *foreign) use(call func(store) error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.store == nil {
		return errors.New("this launcher serves a process only until MPI_Finalize")
	}
	return call(f.store)
}

func (f *foreign) put(key string, value []byte) error {
	return f.use(func(s store) error { return s.put(key, value) })
}

func (f *foreign) get(rank int, key string) (value []byte, err error) {
	err = f.use(func(s store) (err error) {
		value, err = s.get(rank, key)
		return err
	})
	return value, err
}

func (f *foreign) publish(card []byte) error {
	return f.use(func(s store) error {
		f.published = true
		return s.put(cardKey, card)
	})
}

func (f *foreign) fence() error { return f.use(store.fence) }

func (f *foreign) lookup(rank int) ([]byte, error) {
	card, err := f.get(rank, cardKey)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.kept != nil {
		return f.kept[rank], nil
	}
	return card, err
}

func (f *foreign) hostName(host int) (string, error) {
	name, err := f.get(int(f.hosts.Ranks(host)[0]), nameKey)
	return string(name), err
}

// finalize is for good, as far as the launcher goes. So a rank that may resume
// fetches every card first.
func (f *foreign) finalize(mayResume bool) error {
	f.watch.say(finished)
	f.mu.Lock()
	defer f.mu.Unlock()
	s := f.store
	if f.store = nil; s == nil {
		return nil
	}
	if mayResume && f.published {
		kept := make([][]byte, f.hosts.Size())
		for rank := range kept {
			var err error
			if kept[rank], err = s.get(rank, cardKey); err != nil {
				return err
			}
		}
		f.kept = kept
	}
	return s.finalize()
}

func (f *foreign) resume() error {
	f.watch.say(working)
	return nil
}

func (f *foreign) abort(code int, message string) bool {
	sayAborted(f.rank, code, message)
	f.fail(wire.AbortStatus(code))
	return true
}

// fail ends the job through the launcher and, since that may not, through the watch.
func (f *foreign) fail(status int) {
	if f.mu.TryLock() { // or the store is waiting for ranks that will now never come
		if f.store != nil {
			f.store.abort(status)
		}
		f.mu.Unlock()
	}
	f.watch.say(failed)
}
