package pages

import (
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/weft/weft/internal/job/profile"
	"github.com/weft/weft/internal/job/profile/profilepage"
	"github.com/weft/weft/internal/traffic"
	"github.com/weft/weft/test/built"
)

func openProfile(t *testing.T, p *profile.Profile) tab {
	t.Helper()
	var page strings.Builder
	if err := profilepage.Write(&page, p); err != nil {
		t.Fatal(err)
	}
	return open(t, writeFile(t, "profile.html", page.String()))
}

// stencil is a job on a grid of 16 × 16 × 16 ranks. Rank 1234 is slow, and rank 3000 sends a great deal to rank 77.
func stencil() *profile.Profile {
	const ranks = 4096
	var hosts []string
	var records []*profile.Record
	for rank := range ranks {
		hosts = append(hosts, fmt.Sprintf("node%02d", rank/64))
		r := &profile.Record{Rank: rank, Wall: 100 * time.Second, Finalized: true}
		call := func(name, function string, line int, seconds float64, bytes uint64) {
			spent := time.Duration(seconds * 1e9)
			r.Sites = append(r.Sites, profile.Site{
				Place:  profile.Place{Call: name, Function: function, Line: line, Where: fmt.Sprint("solve.c:", line)},
				Shares: []profile.Share{{Calls: 1000, Time: spent, Longest: spent / 100, Sent: bytes, Received: bytes}},
			})
		}
		waiting := 25 + 5*math.Sin(float64(rank)*8*math.Pi/ranks)
		if rank == 1234 {
			waiting = 1
		}
		call("MPI_Allreduce", "residual", 88, waiting, 8000)
		call("MPI_Waitall", "exchange", 41, 6, 0)
		call("MPI_Isend", "std::vector<img src=x>::send", 37, 0.5, 14e6)
		for i := range 20 {
			call("MPI_Bcast", "read_input", 100+i, 0.001*float64(i), 64)
		}
		for axis, stride := range []int{1, 16, 256} {
			for _, step := range []int{1, 15} {
				at := rank / stride % 16
				r.Flows = append(r.Flows, traffic.Flow{From: int32(rank), To: int32(rank + ((at+step)%16-at)*stride), Bytes: 1e6 << axis, Messages: 1000})
			}
		}
		records = append(records, r)
	}
	records[3000].Flows = append(records[3000].Flows, traffic.Flow{From: 3000, To: 77, Bytes: 5e9, Messages: 3})
	p := profile.Merge(hosts, records)
	p.Command = "./solve --grid 2048 <b>"
	return p
}

func TestAProfileOfThousandsOfRanksShowsWhatStandsOut(t *testing.T) {
	b := openProfile(t, stencil())
	b.do(chromedp.EmulateViewport(1320, 1640))
	b.reads("#title", "<b>")
	b.reads("#facts", "4,096 ranks on 64 hosts")
	b.reads("#tiles", "Imbalance35%rank 1234 computed")
	b.reads("#sites tr", "MPI_Allreduce")
	b.reads("#pairs tr", "2976–300764–9535 GB")
	b.shoot("profile")
	if hot := b.hotPixels("heat"); hot < 9 || hot > 49 {
		t.Errorf("the heaviest pair has %d pixels", hot)
	}

	b.choose("Sent")
	b.reads("#sites tr", "std::vector<img src=x>::send")
	b.choose("Show all 23")
	b.reads("#sites tr:nth-child(23)", "MPI_Waitall")
	b.focus("filter")
	b.press("resid")
	b.reads("#sites tr:only-child", "solve.c:88")
	b.choose("MPI_Allreduce")
	b.press(kb.Tab, kb.ArrowRight)
	b.reads("#ranks-title", "Time in MPI_Allreduce at solve.c:88")
	b.reads("#spoken", "Ranks 16–31. Most 25.9 s, at rank 31 on node00")

	corner := value[[]float64](b, `(({left, top, width}) => [left + 48, top + 48, width - 50])(document.getElementById('heat').getBoundingClientRect())`)
	b.do(chromedp.MouseClickXY(corner[0]+corner[2]*80/4096, corner[1]+corner[2]*2990/4096))
	b.press(kb.Enter, "+")
	b.reads("#pairs tr", "30007735 GB")
	b.choose("Dark theme")
	b.choose("Hosts")
	b.reads("#pairs tr", "node46node0135 GB")
	b.shoot("profile-hosts")
	b.choose("Messages")
	b.reads("#pairs tr", "node00node00224,000")
}

func TestTheProfileOfAFailedJobSaysWhatIsMissing(t *testing.T) {
	p := profile.Merge([]string{"a", "b"}, []*profile.Record{{Rank: 1, Wall: time.Second}})
	p.Failure = "rank 0 was <i>killed"
	b := openProfile(t, p)
	b.reads("#trouble", "rank 0 was <i>killed\n1 rank left no measurements")
	b.reads("#sites", "No calls")
	b.reads("#scale", "No traffic")
	if text := b.text("body"); strings.Contains(text, "NaN") || strings.Contains(text, "undefined") {
		t.Error(text)
	}
}

func TestAJobLeavesItsPage(t *testing.T) {
	built.Needs(t, "chromium")
	dir := t.TempDir()
	heat := filepath.Join(dir, "heat")
	if out, err := exec.Command("go", "build", "-o", heat, "../../examples/heat").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	weft(t, "run", "-n", "4", "--profile", dir, heat)
	b := open(t, filepath.Join(dir, profilepage.File))
	b.do(chromedp.EmulateViewport(1320, 1400))
	b.reads("#facts", "4 ranks on 1 host")
	b.reads("#sites", "main.go:")
	b.shoot("profile-heat")
	if b.hotPixels("heat") == 0 {
		t.Error("the heat map is empty")
	}
}
