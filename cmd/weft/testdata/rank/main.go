// Command rank is a scriptable rank for the launcher's tests. Each argument is a
// step, such as join or exit=3. A step that starts with "2:" is for rank 2 alone.
package main

import (
	"bytes"
	"cmp"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/job/pmi"
	"github.com/weft/weft/internal/param"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	log.SetFlags(0)
	var job *pmi.Client
	var arrived *atomic.Int32
	var barriers int32
	caught := make(chan os.Signal, 1)
	for _, step := range os.Args[1:] {
		if who, rest, ok := strings.Cut(step, ":"); ok && strings.Trim(who, "0123456789") == "" {
			if step = rest; who != cmp.Or(os.Getenv("PMI_RANK"), os.Getenv("PMIX_RANK")) {
				continue
			}
		}
		name, text, _ := strings.Cut(step, "=")
		number, _ := strconv.Atoi(text)
		switch name {
		case "join":
			job = must(pmi.Join())
		case "place":
			fmt.Printf("rank %d of %d app %d\n", job.Rank, job.Size, job.AppNum)
		case "hosts":
			host := job.Hosts.Of(job.Rank)
			fmt.Printf("rank %d on %s with %v of %d hosts\n", job.Rank, job.Hosts.Name(host), job.Hosts.Ranks(host), job.Hosts.Count())
		case "cards":
			// Each card proves the job's identity too.
			card := func(rank int) []byte {
				return bytes.Repeat(fmt.Appendf(nil, "%d %x= \x00%s", rank, job.Job, job.Secret), pmi.MaxCard)[:pmi.MaxCard]
			}
			check(job.Publish(card(job.Rank)))
			check(job.Fence())
			var lookups sync.WaitGroup
			for rank := range job.Size {
				lookups.Go(func() {
					if got := must(job.Lookup(rank)); !bytes.Equal(got, card(rank)) {
						log.Fatalf("rank %d has the card %q", rank, got)
					}
				})
			}
			lookups.Wait()
		case "secret":
			fmt.Printf("%x\n", job.Secret)
		case "cpus":
			fmt.Printf("home %d cpus %d\n", job.Home, job.CPUs)
		case "barrier":
			if arrived == nil {
				check(unix.Ftruncate(job.Segment, 4096))
				memory := must(unix.Mmap(job.Segment, 0, 4096, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED))
				arrived = (*atomic.Int32)(unsafe.Pointer(&memory[0]))
			}
			barriers += int32(len(job.Hosts.Ranks(job.Hosts.Of(job.Rank))))
			for arrived.Add(1); arrived.Load() < barriers; {
				time.Sleep(time.Duration(job.Size) * 100 * time.Microsecond)
			}
		case "arrived":
			fmt.Println("arrived", arrived.Load())
		case "finalize":
			check(job.Finalize())
		case "abort":
			job.Abort(number, "out of cheese")
		case "exit":
			os.Exit(number)
		case "kill":
			check(unix.Kill(os.Getpid(), unix.SIGKILL))
		case "sleep":
			time.Sleep(time.Duration(number) * time.Millisecond)
		case "hang":
			time.Sleep(time.Minute)
		case "catch":
			signal.Notify(caught, unix.SignalNum(text))
		case "await":
			fmt.Println("caught", <-caught)
		case "say":
			fmt.Println(text)
		case "pid":
			fmt.Println(os.Getpid())
		case "system":
			child := exec.Command("sh", "-c", text)
			child.Stdout, child.Stderr = os.Stdout, os.Stderr
			check(child.Run())
		case "share":
			// Later children get every descriptor, as after a bare fork.
			for fd := range uintptr(100) {
				_, _ = unix.FcntlInt(fd, unix.F_SETFD, 0)
			}
		case "collect":
			runtime.GC()
			runtime.GC()
		case "closeall":
			check(unix.CloseRange(3, 1<<20, 0))
		case "eager":
			fmt.Println("eager", param.EagerLimit.Get(must(param.Load())))
		case "lines":
			// Twenty lines of that length, in writes that ignore their ends.
			line := append(bytes.Repeat([]byte{'a' + byte(job.Rank)}, number), '\n')
			for all := bytes.Repeat(line, 20); len(all) > 0; {
				all = all[must(os.Stdout.Write(all[:min(len(all), number/3+1)])):]
			}
		default:
			log.Fatalf("unknown step %q", step)
		}
	}
}
