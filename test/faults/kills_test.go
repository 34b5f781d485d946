package faults

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weft/weft/test/built"
)

var kills = flag.Int("kills", 24, "how many jobs have a rank killed, with --survive and again without")

// A prey is a job that survives a loss if it may, and what it then prints.
type prey struct {
	args   []string
	result string
	lasts  time.Duration
}

// marked returns the processes that have a variable in their environment.
func marked(variable string) (pids []int) {
	files, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range files {
		if text, _ := os.ReadFile(file); bytes.Contains(text, []byte(variable+"\x00")) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			pids = append(pids, pid)
		}
	}
	return pids
}

// hunt runs the job and kills some of its ranks.
func (p *prey) hunt(t *testing.T, random *rand.Rand, victims int, flags ...string) (output string, status int) {
	mark := fmt.Sprintf("PREY=%d.%d", os.Getpid(), random.Uint64())
	cmd := weft(t, append(append([]string{"run", "-x", mark}, flags...), p.args...)...)
	var text bytes.Buffer
	cmd.Stdout, cmd.Stderr = &text, &text
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for range victims {
		time.Sleep(time.Duration(random.Int64N(int64(p.lasts) / int64(victims))))
		if ranks := marked(mark); len(ranks) > 0 {
			_ = syscall.Kill(ranks[random.IntN(len(ranks))], syscall.SIGKILL) // it may have just ended
		}
	}
	_ = cmd.Wait() // the status says more
	if left := marked(mark); len(left) > 0 {
		t.Errorf("%v left processes %v", cmd.Args, left)
	}
	return text.String(), cmd.ProcessState.ExitCode()
}

func TestKillingAnyRankAtAnyMoment(t *testing.T) {
	mortal, survivor := compile(t, "mortal.c"), filepath.Join(built.Scratch, "survivor")
	if _, err := built.Tool("go", "build", "-buildvcs=false", "-o", survivor, "../../examples/survivor"); err != nil {
		t.Fatal(err)
	}
	jobs := []*prey{
		{args: []string{"-n", "5", mortal, "150"}},
		{args: []string{"-n", "11", mortal, "40"}},
		{args: []string{"-n", "6", "--mca", "transports", "tcp", mortal, "40"}},
		{args: []string{"-n", "4", survivor, "500"}},
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, p := range jobs {
		began := time.Now()
		output, status := p.hunt(t, random, 0)
		if p.result, _, _ = strings.Cut(output, ", finished by"); status != 0 || output == "" {
			t.Fatalf("%v ended with status %d and printed\n%s", p.args, status, output)
		}
		p.lasts = time.Since(began)
	}
	for survived, ended, i := 0, 0, 0; (survived < *kills || ended < *kills) && !t.Failed(); i++ {
		p := jobs[i%len(jobs)]
		output, status := p.hunt(t, random, 1+i/len(jobs)%3, "--survive")
		if status != 0 || !strings.Contains(output, p.result) {
			t.Errorf("with --survive, %v ended with status %d and printed\n%s", p.args, status, output)
		} else if strings.Contains(output, "the job goes on") {
			survived++
		}
		// A rank that is exiting takes no notice of the signal.
		switch output, status = p.hunt(t, random, 1); {
		case status == 128+int(syscall.SIGKILL) && strings.Contains(output, "was killed by SIGKILL"):
			ended++
		case status != 0 || !strings.Contains(output, p.result):
			t.Errorf("%v ended with status %d and printed\n%s", p.args, status, output)
		}
		if i > 20**kills {
			t.Fatalf("only %d and %d kills of %d hit a rank", survived, ended, i)
		}
	}
}
