package pages

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/weft/weft/test/built"
)

// startManager runs a manager on a simulated fabric until stop is called, and returns its URL once the subnet is up.
func startManager(t *testing.T, fabric string) (address string, stop func()) {
	t.Helper()
	built.Needs(t, "chromium")
	dir := t.TempDir()
	t.Setenv("WEFT_RUN_DIR", dir)
	t.Setenv("OSM_CACHE_DIR", dir)
	t.Setenv("OSM_TMP_DIR", dir)
	path := built.Program(t)
	cmd := exec.Command(path, "sim", "run", fabric, "--", "sh", "-c", `echo "$WEFT_SIM"; exec "$@"`, "sh", path, "sm", "-F", os.DevNull, "-f", "stdout", "--api_listen", "127.0.0.1:0")
	cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Setpgid: true}
	out := bufio.NewReader(must(cmd.StdoutPipe()))
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	stop = sync.OnceFunc(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
		_ = cmd.Wait()
	})
	t.Cleanup(stop)
	listening, log := regexp.MustCompile(`the API is at \S+ and ([\d.:]+)`), ""
	for !listening.MatchString(log) || !strings.Contains(log, "SUBNET UP") {
		line, err := out.ReadString('\n')
		if log += line; err != nil {
			t.Fatalf("the manager ended:\n%s", log)
		}
	}
	t.Setenv("WEFT_SIM", strings.SplitN(log, "\n", 2)[0])
	go io.Copy(io.Discard, out) //nolint:errcheck // it ends with the manager
	return "http://" + listening.FindStringSubmatch(log)[1], stop
}

func TestTheManagersPageFollowsTheFabric(t *testing.T) {
	address, stop := startManager(t, "fat-tree:32,radix=8")
	weft(t, "sm", "counters", "--read")
	b := open(t, address)
	b.reads("#live", "Live")
	b.reads("#facts", "64 links")
	b.fill("search", "S0")
	b.reads("#panel h2", "S0")
	// Coming back to the page asks at once, where the test would wait for the next turn.
	soon := func(condition string) {
		t.Helper()
		b.await(`document.dispatchEvent(new Event('visibilitychange')) && ` + condition)
	}

	weft(t, "sim", "fault", "count", "S0/5", "SymbolErrorCounter", "1000")
	weft(t, "sm", "counters", "--read")
	soon(`document.querySelector('.findings')?.textContent.includes('Bad cable')`)
	b.reads("#panel h2", "S0")
	b.choose("Errors")
	b.choose("Overview")
	b.reads("#panel tbody tr", "S0[5] → S8[1]1,000")
	b.shoot("live")
	if b.hotPixels("map") == 0 {
		t.Error("the bad cable is not hot")
	}
	b.choose("Traffic")
	b.reads("#legend", "Gb/s")

	saved := openReport(t, "sm")
	saved.reads(".findings", "Bad cable")
	saved.choose("Errors")
	saved.reads("#panel tbody tr", "S0[5] → S8[1]1,000")
	b.toFront()

	weft(t, "sim", "fault", "unplug", "S1/6")
	soon(`document.getElementById('facts').textContent.includes('63 links')`)
	b.reads(".findings", "Missing cable")
	stop()
	soon(`document.getElementById('live').textContent.includes('the manager does not answer')`)
}

func TestTheManagerSendsDataThatHasNotChangedOnce(t *testing.T) {
	address, _ := startManager(t, "torus:3")
	weft(t, "sm", "counters", "--read")
	get := func(query string) (int, []byte) {
		response := must(http.Get(address + "/page-data" + query))
		defer response.Body.Close() //nolint:errcheck // only read
		return response.StatusCode, must(io.ReadAll(response.Body))
	}
	_, packed := get("")
	var data struct{ Stamp string }
	if err := json.NewDecoder(must(gzip.NewReader(bytes.NewReader(packed)))).Decode(&data); err != nil {
		t.Fatal(err)
	}
	if status, _ := get("?have=" + data.Stamp); status != http.StatusNoContent {
		t.Errorf("status %d for data that the page has", status)
	}
	weft(t, "sm", "drain", "S0/5")
	if status, _ := get("?have=" + data.Stamp); status != http.StatusOK {
		t.Errorf("status %d after a drain", status)
	}
}
