package face

import (
	"sync"

	"github.com/weft/weft/capi/trampoline"
	"github.com/weft/weft/internal/job/pmi"
	"github.com/weft/weft/internal/msg/comm"
	"github.com/weft/weft/internal/msg/errs"
	"github.com/weft/weft/internal/param"
	"github.com/weft/weft/internal/sys"
)

// This rank, from MPI_Init on.
var (
	starting    sync.Mutex
	process     *comm.Process
	threadLevel int
	mainThread  uintptr
	// noTrampoline is the front's stand-in, which declines every call. It is in place
	// while MPI is not running, so twins need not ask.
	noTrampoline uintptr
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
	switch {
	case front.initialized.Load() == 0:
		reject(errs.Other, "MPI_Init has not been called")
	case front.finalized.Load() != 0:
		reject(errs.Other, "MPI_Finalize has been called")
	}
}

func initSingle(argc, argv uintptr) error {
	_, err := initThread(argc, argv, MPI_THREAD_SINGLE)
	return err
}

func initThread(_, _ uintptr, required int) (provided int, err error) {
	starting.Lock()
	defer starting.Unlock()
	if process != nil {
		return 0, errs.New(errs.Other, "MPI can be initialized only once")
	}
	if threadLevels[required] == "" {
		return 0, errs.New(errs.Arg, "required is %d, which is none of the MPI_THREAD_ levels", required)
	}
	adoptEnvironment()
	params, err := param.Load()
	if err != nil {
		return 0, err
	}
	job, err := pmi.Join()
	if err != nil {
		return 0, err
	}
	threads := comm.SerialThreads
	if required == MPI_THREAD_MULTIPLE {
		threads = comm.Threads
	}
	if process, err = comm.Init(job, params, threads); err != nil {
		return 0, err
	}

	threadLevel, mainThread = required, sys.Caller(true)
	predefineComm(MPI_COMM_WORLD, process.World)
	predefineComm(MPI_COMM_SELF, process.Self)
	describeJob(job.Size, required)
	a := &jobAttributes
	a.tagBound, a.io, a.host, a.appNum, a.universeSize = comm.MaxTag, MPI_ANY_SOURCE, MPI_PROC_NULL, int32(job.AppNum), int32(job.Size)
	a.globalClock = 1 // the ranks share a host, and so its monotonic clock
	front.rank, noTrampoline = int32(job.Rank), front.trampoline.Load()
	if enter := trampoline.Address(); enter != 0 && param.FastCalls.Get(params) {
		front.trampoline.Store(enter)
	}
	front.initialized.Store(1)
	return required, runSteps(whenStarted)
}

func finalize() error {
	// Past this call's barrier another rank may exit with a failure, which kills this one.
	new(callback).call(front.flush)
	if err := runSteps(append([]func() error{process.Self.Attrs.Clear, process.World.Attrs.Clear}, whenFinishing...)); err != nil {
		return err
	}
	if err := process.Finalize(); err != nil {
		return err
	}
	front.trampoline.Store(noTrampoline)
	front.finalized.Store(1)
	return nil
}

func abort(_ *communicator, code int) { endJob(code, "") }

func queryThread() int { return threadLevel }

func isThreadMain() bool { return sys.Caller(true) == mainThread }
