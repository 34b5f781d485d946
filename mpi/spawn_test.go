package mpi_test

import (
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weft/weft/mpi"
	"github.com/weft/weft/mpi/mpitest"
)

// A server publishes a port, and a job that was started apart from it connects.
func ExampleComm_Accept() {
	service := fmt.Sprint("squares-", os.Getpid())
	served := make(chan error)
	go func() {
		served <- mpi.Local(1, func(world *mpi.Comm) error {
			port, err := world.OpenPort()
			if err == nil {
				err = world.PublishName(service, port)
			}
			if err != nil {
				return err
			}
			client, err := world.Accept(port, 0, time.Minute)
			if err != nil {
				return err
			}
			n, _, err := mpi.RecvValue[int](client, 0, 0)
			return errors.Join(err, mpi.SendValue(client, n*n, 0, 0), client.Disconnect())
		})
	}()
	err := mpi.Local(1, func(world *mpi.Comm) error {
		port, err := world.LookupName(service)
		for ; errors.Is(err, mpi.ErrName); port, err = world.LookupName(service) {
			time.Sleep(10 * time.Millisecond)
		}
		server, err := world.Connect(port, 0, time.Minute)
		if err == nil {
			err = mpi.SendValue(server, 12, 0, 0)
		}
		if err != nil {
			return err
		}
		square, _, err := mpi.RecvValue[int](server, 0, 0)
		fmt.Println(square)
		return errors.Join(err, server.Disconnect())
	})
	if err := errors.Join(err, <-served); err != nil {
		log.Fatal(err)
	}
	// Output: 144
}

// A manager starts copies of itself, one for each free slot.
func ExampleComm_Spawn() {
	mpi.Main(func(world *mpi.Comm) error {
		if manager := world.Parent(); manager != nil {
			_, err := mpi.AllreduceValue(manager, 1, mpi.Sum[int]())
			return errors.Join(err, manager.Disconnect())
		}
		workers, err := world.Spawn(0, mpi.Command{Path: os.Args[0], Ranks: max(1, world.UniverseSize()-world.Size())})
		if err != nil {
			return err
		}
		count, err := mpi.AllreduceValue(workers, 0, mpi.Sum[int]())
		fmt.Println(count, "workers have reported")
		return errors.Join(err, workers.Disconnect())
	})
}

func TestSpawn(t *testing.T) {
	prefix := t.TempDir()
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", prefix+"/bin/", "../cmd/weft", "./testdata/worker").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	worker := prefix + "/bin/worker"
	t.Setenv("PATH", "")
	mpitest.Run(t, 1, func(t *testing.T, world *mpi.Comm) {
		fails(t, errorOf(world.Spawn(0, mpi.Command{Path: worker, Ranks: 1})), mpi.ErrSpawn, "put it on PATH, or set launch_prefix")
	})
	t.Setenv("WEFT_LAUNCH_PREFIX", prefix)
	mpitest.Run(t, 2, func(t *testing.T, world *mpi.Comm) {
		same(t, "the parent", world.Parent(), nil)
		fails(t, errorOf(world.Spawn(1)), mpi.ErrArg, "0 processes")
		fails(t, errorOf(world.Spawn(1, mpi.Command{Path: worker, Ranks: 1, Env: []string{"A"}})), mpi.ErrArg, "NAME=VALUE")
		fails(t, errorOf(world.Spawn(1, mpi.Command{Path: worker, Ranks: 1, Args: []string{"\x00"}})), mpi.ErrSpawn, "NUL")
		fails(t, errorOf(world.Spawn(1, mpi.Command{Path: "absent", Ranks: 1})), mpi.ErrSpawn, "no such program")

		long := strings.Repeat("long\n", 20000)
		workers := must(world.Spawn(1,
			mpi.Command{Path: worker, Ranks: 2, Args: []string{"a", ""}, Dir: "/"},
			mpi.Command{Path: worker, Ranks: 1, Env: []string{"GIVEN=" + long}, Dir: "/usr", Hosts: []string{"localhost"}}))
		for rank, want := range []string{`0 / ["a" ""] `, `0 / ["a" ""] `, "1 /usr [] " + long} {
			got, _, err := mpi.RecvSlice[byte](workers, rank, 0)
			ok(t, err)
			same(t, "the report", string(got), want)
		}
		ok(t, workers.Disconnect())
	})
}

func TestJoin(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close() //nolint:errcheck // holds no data
	ends := []net.Conn{must(net.Dial("tcp", listener.Addr().String())), must(listener.Accept())}
	var jobs sync.WaitGroup
	for i, end := range ends {
		jobs.Go(func() {
			err := mpi.Local(1, func(world *mpi.Comm) error {
				other := must(world.Join(end.(*net.TCPConn)))
				if got := must(mpi.AllreduceValue(other, i, mpi.Sum[int]())); got != 1-i {
					t.Errorf("job %d heard from job %d", i, got)
				}
				_ = end.Close()
				if _, err := world.Join(end.(*net.TCPConn)); !errors.Is(err, mpi.ErrArg) {
					t.Errorf("a closed socket gives %v", err)
				}
				return other.Disconnect()
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	jobs.Wait()
}
