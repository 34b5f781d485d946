package output

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// However the ranks' writes are cut and interleaved, each rank's lines come out
// whole and in order.
func TestLinesStayWhole(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	rapid.Check(t, func(t *rapid.T) {
		check := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		log, err := os.Create(path)
		check(err)
		ranks, tag := rapid.IntRange(1, 4).Draw(t, "ranks"), rapid.Bool().Draw(t, "tag")
		relay, err := Start(Options{Stdout: log, Stderr: log, Tag: tag, Failed: func() {}})
		check(err)
		var pipes []*os.File
		want, got, unsent := make([]string, ranks), make([]string, ranks), make([][]byte, ranks)
		prefix := func(rank int) string {
			if tag {
				return fmt.Sprintf("[1,%d]<stdout>:", rank)
			}
			return ""
		}
		for rank := range ranks {
			ends, err := relay.Pipes(Source{Name: fmt.Sprint("1,", rank), Prompts: rank == 0, Alone: ranks == 1})
			check(err)
			check(os.NewFile(uintptr(ends[1]), "").Close())
			pipes = append(pipes, os.NewFile(uintptr(ends[0]), ""))
			for _, length := range rapid.SliceOfN(rapid.SampledFrom([]int{1, 80, stdioBlock, longLine - 1, longLine, 3 * longLine}), 0, 5).Draw(t, "lines") {
				line := strings.Repeat(fmt.Sprint(rank), length) + "\n"
				want[rank], unsent[rank] = want[rank]+prefix(rank)+line, append(unsent[rank], line...)
			}
		}
		send := func(rank, most int) {
			n, err := pipes[rank].Write(unsent[rank][:min(most, len(unsent[rank]))])
			check(err)
			unsent[rank] = unsent[rank][n:]
		}
		for range rapid.IntRange(0, 30).Draw(t, "writes") {
			send(rapid.IntRange(0, ranks-1).Draw(t, "rank"), rapid.SampledFrom([]int{1, 50, stdioBlock, longLine + 1}).Draw(t, "size"))
		}
		for rank, pipe := range pipes {
			send(rank, len(unsent[rank]))
			check(pipe.Close())
		}
		<-relay.Finish()
		check(relay.Err())
		check(log.Close())
		data, err := os.ReadFile(path)
		check(err)
		for line := range bytes.Lines(data) {
			got[line[len(line)-2]-'0'] += string(line)
		}
		for rank := range ranks {
			if got[rank] != want[rank] {
				t.Fatalf("rank %d wrote %d bytes, which came out as %d others", rank, len(want[rank]), len(got[rank]))
			}
		}
	})
}
