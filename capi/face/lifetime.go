package face

import (
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/capi/trampoline"
	"github.com/weft/weft/internal/job/pmi"
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/param"
	"github.com/weft/weft/internal/sys"
)

// This rank, from MPI_Init or the first session on. It lasts as long as the program,
// since a session may start at any time.
var (
	process *comm.Process
	job     *pmi.Client
	// noTrampoline is the front's stand-in, which declines every call. It is in place
	// while MPI is not running, so twins need not ask.
	noTrampoline uintptr

	// lifetime orders the starts and ends of the users: the world and the sessions.
	lifetime sync.Mutex
	users    atomic.Int32
)

// The world, from MPI_Init on. Its error handlers still apply after MPI_Finalize.
var (
	world, self *communicator
	threadLevel int
	mainThread  uintptr
)

// The steps that chapters add, from their init functions, to the library's life.
var (
	whenLinked  []func()       // before the first call
	whenStarted []func() error // once process exists
	// whenFinishing run as the last of the world and the sessions ends, while ranks
	// can still communicate. A later session makes them run again.
	whenFinishing []func() error
)

func runSteps(steps []func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func requireRunning() {
	if users.Load() != 0 {
		return
	}
	if process != nil && world == nil {
		reject(errs.Other, "every session has been finalized, and MPI_Init has not been called")
	}
	requireWorld()
}

func requireWorld() {
	switch {
	case front.initialized.Load() == 0:
		reject(errs.Other, "MPI_Init has not been called")
	case front.finalized.Load() != 0:
		reject(errs.Other, "MPI_Finalize has been called")
	}
}

// enter adds a user. It needs the lifetime's lock.
func enter(callers comm.Callers) (err error) {
	first := process == nil
	if first {
		err = startProcess(callers)
	} else if users.Load() == 0 {
		err = process.Return()
	}
	if err != nil {
		return err
	}
	if callers == comm.Threads {
		crowded.Store(true)
		process.Engine().AdmitThreads()
	}
	gate := frontTrampoline()
	if enter := trampoline.Address(); enter != 0 && param.FastCalls.Get(process.Params()) && process.Checks() == nil && !process.Strict() {
		gate.Store(enter)
	}
	switchShortcuts()
	if users.Add(1); first {
		return runSteps(whenStarted)
	}
	return nil
}

func startProcess(callers comm.Callers) error {
	adoptEnvironment()
	params, err := loadParams()
	if err != nil {
		return err
	}
	if job, err = pmi.Join(); err != nil {
		return err
	}
	if process, err = comm.Init(job, params, callers); err != nil {
		return err
	}
	if checks := process.Checks(); checks != nil {
		checks.End = endJob
	}
	mainThread = sys.Caller(true)
	front.rank, noTrampoline = int32(job.Rank), front.trampoline.Load()
	setFacts(infos.get(MPI_INFO_ENV), "maxprocs", strconv.Itoa(job.Size), memoryKindsKey, worldsMemoryKinds(),
		"mpi_initial_errhandler", param.InitialErrhandler.Get(params))
	a := &jobAttributes
	a.tagBound, a.io, a.host, a.appNum, a.universeSize = comm.MaxTag, MPI_ANY_SOURCE, MPI_PROC_NULL, int32(job.AppNum), int32(job.Universe)
	(*flagCell)(&a.globalClock).set(job.Hosts.Count() == 1) // a host has one monotonic clock
	return nil
}

// leave removes a user. With together, all of the job's ranks do.
func leave(together bool) error {
	// Once this rank has left, another may exit with a failure, which kills this one.
	new(callback).call(front.flush)
	lifetime.Lock()
	defer lifetime.Unlock()
	if users.Load() > 1 {
		if users.Add(-1); together {
			return process.Meet()
		}
		return nil
	}
	if err := runSteps(whenFinishing); err != nil {
		return err
	}
	if err := process.Leave(together); err != nil {
		return err
	}
	frontTrampoline().Store(noTrampoline)
	switchShortcuts()
	users.Store(0)
	return nil
}

func initSingle(argc, argv uintptr) error {
	_, err := initThread(argc, argv, MPI_THREAD_SINGLE)
	return err
}

func initThread(_, _ uintptr, required int) (provided int, err error) {
	lifetime.Lock()
	defer lifetime.Unlock()
	if world != nil {
		return 0, errs.New(errs.Other, "MPI can be initialized only once")
	}
	if threadLevels[required] == "" {
		return 0, errs.New(errs.Arg, "required is %d, which is none of the MPI_THREAD_ levels", required)
	}
	callers := comm.SerialThreads
	if required == MPI_THREAD_MULTIPLE {
		callers = comm.Threads
	}
	if err := enter(callers); err != nil {
		return 0, err
	}
	if required == MPI_THREAD_FUNNELED || required == MPI_THREAD_SERIALIZED {
		process.PromiseOneCaller()
	}
	threadLevel, mainThread = required, sys.Caller(true)
	world, self = predefineComm(MPI_COMM_WORLD, process.World), predefineComm(MPI_COMM_SELF, process.Self)
	setFacts(infos.get(MPI_INFO_ENV), "thread_level", threadLevels[required])
	front.initialized.Store(1)
	return required, nil
}

func finalize() error {
	requireWorld()
	if err := runSteps([]func() error{self.Attrs.Clear, world.Attrs.Clear}); err != nil {
		return err
	}
	if err := leave(true); err != nil {
		return err
	}
	comms.predefine(MPI_COMM_WORLD, nil)
	comms.predefine(MPI_COMM_SELF, nil)
	front.finalized.Store(1)
	return nil
}

func abort(_ *communicator, code int) { endJob(code, "") }

// queryThread answers for sessions too, which any thread may call.
func queryThread() int {
	if world == nil {
		return MPI_THREAD_MULTIPLE
	}
	return threadLevel
}

func isThreadMain() bool { return sys.Caller(true) == mainThread }
