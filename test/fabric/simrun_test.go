package fabric

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/weft/weft/internal/ib/topo"
)

// OpenSM and its tools share no code with the simulator, and so none of its mistakes.
func TestStockOpenSMBringsUpTheSimulator(t *testing.T) {
	s := newSite(t).withSim("fat-tree:72,radix=12")
	s.write("partitions.conf", "Default=0x7fff, ipoib : ALL=full;\nblue=0x10 : ALL=limited;\n")
	s.write("opensm.conf", "qos TRUE\nqos_sl2vl 0,3,2,1,4,5,6,7,0,0,0,0,0,0,0,15\nqos_vlarb_low 0:64,3:17\nm_key 0x5eed\nm_key_protection_level 1\nforce_log_flush TRUE\n")
	opensm := s.start("opensm", "-F", "opensm.conf", "-P", "partitions.conf", "-s", "0")
	// OpenSM's routes between switches may well close a loop.
	awaitUp := func() { s.outside().run(weft, "sim", "check", "--wait", "30s", "--lanes") }
	awaitUp()
	opensm.awaitLog("SUBNET UP", 1)

	// Each tool runs on another node, and all at once.
	outputs := map[string]*string{}
	var tools sync.WaitGroup
	for i, line := range []string{
		"ibnetdiscover", "saquery NodeRecord", "sminfo", "ibstat", "smpquery pkeys 1", "smpquery sl2vl 1",
		"smpquery vlarb 1", "smpquery -K portinfo 1", "perfquery -x 1 1", "ibtracert 1 70", "osmtest -f c", "ibqueryerrors",
	} {
		output := new(string)
		outputs[line] = output
		tools.Go(func() { *output, _ = s.on(fmt.Sprint("H", 6*i+1)).try(strings.Fields(line)...) })
	}
	tools.Wait()
	for line, parts := range map[string][]string{
		"sminfo": {"sm guid 0x1000000000001", "SMINFO_MASTER"}, "ibstat": {"State: Active", "Port GUID: 0x0001000000000027", "Rate: 100"},
		"smpquery pkeys 1": {"0xffff 0x0010"}, "smpquery sl2vl 1": {"| 0| 3| 2| 1| 4|"}, "smpquery vlarb 1": {"|0x40|0x11|"},
		"smpquery -K portinfo 1": {"Mkey:............................0x0000000000000000", "ProtectBits:.....................1"},
		"perfquery -x 1 1":       {"PortXmitData:"}, "ibtracert 1 70": {"To ca"}, "osmtest -f c": {`"Create Inventory" PASS`},
		"ibqueryerrors": {"90 nodes checked"},
	} {
		s.contains(*outputs[line], parts...)
	}
	if records := strings.Count(*outputs["saquery NodeRecord"], "NodeRecord dump"); records != len(s.fabric.Nodes) {
		t.Errorf("saquery lists %d of %d nodes", records, len(s.fabric.Nodes))
	}
	seen, err := topo.Read("ibnetdiscover", strings.NewReader(*outputs["ibnetdiscover"]))
	s.check(err)
	for id, port := range s.fabric.Ports {
		if got := seen.Fabric.Ports[id]; got.Peer != port.Peer || got.Rate != port.Rate {
			t.Fatalf("ibnetdiscover has %+v at %s", got, s.fabric.PortName(topo.PortID(id)))
		}
	}
	s.contains(s.on("H61").run("osmtest", "-f", "m"), `"Multicast" PASS`)

	// There are no periodic sweeps, so only a trap can tell OpenSM of these.
	for i, fault := range [][]string{{"unplug", "S1/7"}, {"plug", "S1/7"}, {"reboot", "S3"}} {
		s.fault(fault...)
		opensm.awaitLog("SUBNET UP", i+2)
		awaitUp()
	}
	s.run("ibportstate", "-y", "0x5eed", "-D", "0,1", "8", "disable")
	opensm.awaitLog("SUBNET UP", 5)
	s.contains(s.run("iblinkinfo", "--down"), "Down/Disabled", "Down/ Polling")
	s.fault("count", "H0", "SymbolErrorCounter", "70000")
	s.contains(s.run("perfquery", "-r"), "SymbolErrorCounter:..............65535")
	s.contains(s.run("perfquery"), "SymbolErrorCounter:..............0\n")
}

func TestTheSimulatedKernelTimesOutAndRetries(t *testing.T) {
	s := newSite(t).withSim("torus:3x3,hosts=2", "--faults", "seed=7")
	s.run(weft, "sm", "-o", "-f", "stdout")
	s.fault("mute", "S0", "0x10")
	began := time.Now()
	if output, status := s.try("smpquery", "-t", "50", "-D", "nodedesc", "0,1"); status == 0 || time.Since(began) < 50*time.Millisecond {
		t.Errorf("a mute switch: after %v, %s", time.Since(began), output)
	}
	s.fault("mend", "S0")
	s.contains(s.run("smpquery", "-D", "nodedesc", "0,1"), "S0")
	s.fault("chances", "loss=0.01,duplicate=0.05,reorder=0.1")
	if nodes := strings.Count(s.run("ibnetdiscover", "-t", "20", "-l"), "\n"); nodes != len(s.fabric.Nodes) {
		t.Errorf("ibnetdiscover finds %d nodes on a lossy fabric", nodes)
	}
}

func TestAPortIsAManagersWhileItsProcessLives(t *testing.T) {
	s := newSite(t).withSim("torus:3,hosts=1")
	for _, host := range []string{"H1", "S2"} {
		at := s.on(host)
		isSM := func() bool { return strings.Contains(at.run("smpquery", "-D", "portinfo", "0"), "IsSM\n") }
		first := at.start(weft, "sm")
		first.awaitLog("SUBNET UP", 1)
		if output, status := at.try(weft, "sm", "-o", "-f", "stdout"); status != 1 || !isSM() || !strings.Contains(output, "another subnet manager") {
			t.Errorf("a second manager on %s: %s", host, output)
		}
		first.signal(syscall.SIGKILL)
		if _ = first.Wait(); isSM() {
			t.Errorf("%s still has a manager", host)
		}
	}
	// Without O_NONBLOCK, the second waits for the first.
	s.contains(s.run("sh", "-c", "exec 3</dev/infiniband/issm0; (exec 3<&-; : </dev/infiniband/issm0; echo second) & sleep 0.1; echo first; exec 3<&-; wait"), "first\nsecond\n")
}

func TestSimRunIsTransparentAndLeavesNothing(t *testing.T) {
	s := newSite(t)
	scratch := filepath.Join(s.dir, "tmp")
	s.check(os.Mkdir(scratch, 0o700))
	s.env = append(s.env, "TMPDIR="+scratch, "OSM_CACHE_DIR=")
	output, status := s.try(weft, "sim", "run", "torus:3,hosts=1", "--node", "H2", "--", "sh", "-c",
		`setsid sleep 60 & echo $! > pid; cat /sys/class/infiniband/sim0/node_desc; echo $OSM_CACHE_DIR; exit 7`)
	s.contains(output, "H2\n"+scratch)
	pid, err := strconv.Atoi(strings.TrimSpace(s.read("pid")))
	s.check(err)
	if left, _ := os.ReadDir(scratch); status != 7 || len(left) > 0 || syscall.Kill(pid, 0) == nil {
		t.Errorf("status %d; left: %v, and perhaps process %d", status, left, pid)
	}

	inside := weft + " sim run torus:3,hosts=1 -- " + weft + " sim "
	for line, want := range map[string]struct {
		status int
		text   string
	}{
		weft + " sim run torus:3 ibstat":                                     {1, "FABRIC -- COMMAND"},
		weft + " sim run missing.net -- true":                                {1, "missing.net"},
		weft + " sim run torus:3 --faults loss=2 -- true":                    {1, "a chance from 0 to 1"},
		weft + " sim run torus:3 --node H99 -- true":                         {1, `"H99": the fabric has no such node`},
		weft + " sim run torus:3 -- no-such-program":                         {127, "no-such-program"},
		weft + " sim fault --name absent unplug S0/1":                        {1, `"absent" is not running`},
		inside + "fault unplug S0":                                           {1, "name one of its ports"},
		inside + "fault count S0/1 Errors 1":                                 {1, "SymbolErrorCounter"},
		inside + "fault melt S0":                                             {1, "unplug PORT"},
		inside + "check":                                                     {1, "no manager has set up"},
		inside + "run torus:3 -- true":                                       {1, "another simulation"},
		inside + "attach --node S1 cat /sys/class/infiniband/sim0/node_type": {0, "2: switch"},
	} {
		if output, status := s.try(strings.Fields(line)...); status != want.status || !strings.Contains(output, want.text) {
			t.Errorf("%s: status %d, %s", line, status, output)
		}
	}
}

func TestASimulationEndsWhatWasAttachedToIt(t *testing.T) {
	s := newSite(t)
	name := fmt.Sprint("ending-", os.Getpid())
	server := s.command(weft, "sim", "run", "torus:3", "--name", name)
	greeting, err := server.StdoutPipe()
	s.check(cmp.Or(err, server.Start()))
	_, err = greeting.Read(make([]byte, 256))
	guest := s.command(weft, "sim", "attach", "--name", name, "sh", "-c", "echo > ready; sleep 60")
	s.check(cmp.Or(err, guest.Start()))
	s.await("the guest", func() bool { return s.read("ready") != "" })
	s.check(cmp.Or(server.Process.Signal(syscall.SIGINT), server.Wait()))
	if err := guest.Wait(); err == nil || !strings.Contains(err.Error(), "terminated") {
		t.Errorf("the guest ended with %v", err)
	}
}

func TestTheSimulatorNeedsNoPrivilege(t *testing.T) {
	s := newSite(t).needs("opensm", "saquery")
	home, err := os.MkdirTemp("", "weft-user")
	s.check(err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	s.run("cp", weft, home)
	s.check(os.Chmod(home, 0o777))
	s.dir, s.env = home, []string{"PATH=" + home + ":" + os.Getenv("PATH")}
	cmd := s.command("./weft", "sim", "run", "torus:3,hosts=2", "--", "sh", "-ec",
		`opensm -f log & weft sim check --wait 30s; export WEFT_SIM_NODE=H5; saquery NodeRecord; weft sm -f stdout &
		until weft sm status; do sleep 0.02; done`)
	if os.Geteuid() == 0 {
		const nobody = 65534
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	output, err := cmd.CombinedOutput()
	if s.contains(string(output), "NodeDescription.........H5", "STANDBY"); err != nil {
		t.Errorf("%v: %s", err, output)
	}
}

func TestAManagerDoesNotOutliveAKilledSimulator(t *testing.T) {
	s := newSite(t).needs("opensm")
	s.env = append(s.env, "TMPDIR="+s.dir)
	run := s.start(weft, "sim", "run", "torus:3", "--",
		"sh", "-c", `"$0" sm -F /dev/null -s 1 -f stdout & echo $! > pid; wait`, weft)
	run.awaitLog(up, 1)
	pid := strings.TrimSpace(s.read("pid"))
	run.signal(syscall.SIGKILL)
	s.await("the manager to end", func() bool {
		stat, err := os.ReadFile("/proc/" + pid + "/stat")
		return err != nil || strings.Contains(string(stat), ") Z")
	})
}
