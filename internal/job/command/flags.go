package command

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/job/hosts"
	"github.com/weft/weft/internal/job/pmi/wire"
	"github.com/weft/weft/internal/param"
)

type flag struct {
	names  string // without dashes, the usual one first
	values string // a word for each
	help   string // empty for flags that only other launchers' scripts use
	apply  func(use) error
}

// use is one appearance of a flag.
type use struct {
	*Line
	program *program
	written string
	values  []string
}

func flags() []flag {
	return []flag{
		{"n np c", "N", "ranks of this program (default: one a slot or core)", func(u use) error { return u.number(&u.program.ranks, 1) }},
		{"x", "NAME[=VALUE]", "set a variable for this program", export},
		{"wdir wd", "DIR", "run this program in DIR", always(func(u use) { u.program.dir = u.values[0] })},
		{"path", "DIRS", "look for this program in DIRS before PATH", always(func(u use) { u.program.path = u.values[0] })},
		{"genv", "NAME VALUE", "set a variable for all programs", func(u use) error { return u.setenv(&u.env, u.values[0], u.values[1]) }},
		{"mca gmca omca prtemca pmixmca", "NAME VALUE", "set a tunable; `weft info` lists them", func(u use) error {
			return u.params.Assign(u.values[0], u.values[1], param.CommandLine)
		}},
		{"timeout", "SECONDS", "end the job after so long", tunable(param.Timeout.Info, "%s")},
		{"profile", "DIR", "write a profile of the job there", forRanks("profile")},
		{"check", "", "check datatypes, buffers in flight, buffering, unreceived messages and leaks", func(u use) error {
			return u.params.Assign(param.Check.Name, "true", param.CommandLine)
		}},
		{"survive disable-auto-cleanup", "", "go on when a rank or a host is lost", tunable(param.Survive.Info, "true")},
		{"tag-output l prepend-rank", "", "start each line of output with its rank", tunable(param.TagOutput.Info, "true")},
		{"merge-stderr-to-stdout", "", "send standard error to standard output", always(func(u use) { u.mergeOutput = true })},
		{"stdin", "RANK|none", "who reads standard input (default: rank 0)", input},
		{"bind-to bindto", "UNIT", "confine each rank: none, hwthread, core, l3cache, numa, socket", tunable(param.BindTo.Info, "%s")},
		{"map-by mapby", "UNIT[:PE=n]", "deal ranks round UNITs (node is a host), n cores each; or ppr:N:UNIT", tunable(param.MapBy.Info, "%s")},
		{"rank-by rankby", "fill", "give neighbours in the machine neighbouring ranks", always(func(u use) { u.rankBy = u.values[0] })},
		{"cpu-set cpu-list", "LIST", "use only these CPUs, such as 0-3,8", always(func(u use) { u.cpuSet = u.values[0] })},
		{"use-hwthread-cpus", "", "count hardware threads as cores", always(func(u use) { u.threads = true })},
		{"report-bindings display-map", "", "print each rank's CPUs", tunable(param.ReportBindings.Info, "true")},
		{"H host hosts", "HOST[:SLOTS],...", "hosts to run this program on", func(u use) error {
			list, err := hosts.ParseList(u.values[0], u.written)
			u.program.hosts = append(u.program.hosts, list...)
			return err
		}},
		{"hostfile machinefile default-hostfile f", "FILE", "hosts for the job, in lines such as `node1 slots=4`", tunable(param.Hostfile.Info, "%s")},
		{"nolocal", "", "put no rank on this host", always(func(u use) { u.noLocal = true })},
		{"prefix", "DIR", "look for weft in DIR/bin on other hosts", tunable(param.LaunchPrefix.Info, "%s")},
		{"abi", "mpich|openmpi", "the MPI library that a script or interpreter will load", forRanks("abi")},
		{"preload-binary s", "", "copy the programs to the other hosts", always(func(u use) { u.preload = true })},
		{"display", "bind,transports", "print each rank's CPUs, or how it reaches its peers", display},
		{"usize", "N", "the value of MPI_UNIVERSE_SIZE", tunable(param.UniverseSize.Info, "%s")},
		{"nooversubscribe", "", "refuse more ranks than slots", always(func(u use) { u.strictSlots = true })},
		{"q quiet", "", "do not warn of settings that have no effect", always(func(u use) { u.quiet = true })},
		{"version V", "", "print the version", always(func(u use) { u.Version = true })},
		{"help h", "", "print this help", always(func(u use) { u.Help = true })},

		{"env", "NAME VALUE", "", func(u use) error { return u.setenv(&u.program.env, u.values[0], u.values[1]) }},
		{"N npernode ppn", "N", "", tunable(param.MapBy.Info, "ppr:%s:node")},
		{"npersocket", "N", "", tunable(param.MapBy.Info, "ppr:%s:socket")},
		{"pernode", "", "", tunable(param.MapBy.Info, "ppr:1:node")},
		{"byslot bycore", "", "", tunable(param.MapBy.Info, "slot")},
		{"bynode rr", "", "", tunable(param.MapBy.Info, "node")},
		{"bind-to-core", "", "", tunable(param.BindTo.Info, "core")},
		{"bind-to-socket", "", "", tunable(param.BindTo.Info, "socket")},
		{"cpus-per-proc cpus-per-rank", "N", "", func(u use) error { return u.number(&u.width, 1) }},
		{"output", "tag", "", options(param.TagOutput.Info, "tag")},
		{"launcher bootstrap", "NAME", "", tunable(param.LaunchMethod.Info, "%s")},
		{"launcher-exec bootstrap-exec", "PROGRAM", "", tunable(param.LaunchAgent.Info, "%s")},
		{"with-ft", "ulfm", "", options(param.Survive.Info, "ulfm", "mpi")},
		{"iface", "NAME", "", forRanks("btl_tcp_if_include")},
		{"initial-errhandler", "NAME", "", forRanks("initial_errhandler")},
		{"memory-alloc-kinds", "KINDS", "", forRanks("memory_alloc_kinds")},
		// Weft always does what these ask.
		{"oversubscribe allow-run-as-root genvall envall noprefix get-stack-traces report-state-on-timeout", "", "", always(func(use) {})},
	}
}

func always(apply func(use)) func(use) error {
	return func(u use) error {
		apply(u)
		return nil
	}
}

// tunable sets one to pattern, with the flag's value in place of %s.
func tunable(info *param.Info, pattern string) func(use) error {
	return func(u use) error {
		return u.params.Assign(info.Name, strings.Replace(pattern, "%s", strings.Join(u.values, ""), 1), u.written)
	}
}

// forRanks sets a tunable that ranks read.
func forRanks(name string) func(use) error {
	return func(u use) error {
		if err := u.params.Assign(name, u.values[0], u.written); err != nil {
			return err // it names the flag
		}
		return u.params.Assign(name, u.values[0], param.CommandLine)
	}
}

func display(u use) error {
	for word := range strings.SplitSeq(strings.ToLower(u.values[0]), ",") {
		var err error
		switch word {
		case "bind", "bindings", "map":
			err = tunable(param.ReportBindings.Info, "true")(u)
		case "transports":
			err = u.params.Assign("display_transports", "true", param.CommandLine)
		default:
			err = fmt.Errorf("%s: want bind or transports, not %.40q", u.written, word)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// options turns a tunable on, for Open MPI 5's flags that take a list of words.
func options(info *param.Info, known ...string) func(use) error {
	return func(u use) error {
		for word := range strings.SplitSeq(strings.ToLower(u.values[0]), ",") {
			if !slices.Contains(known, word) {
				return fmt.Errorf("%s: want %s, not %.40q", u.written, strings.Join(known, " or "), word)
			}
		}
		return tunable(info, "true")(u)
	}
}

func (u use) number(into *int, least int) error {
	n, err := strconv.Atoi(u.values[0])
	if err != nil || n < least || n > wire.MaxRanks {
		return fmt.Errorf("%s: want a number from %d to %d, not %.40q", u.written, least, wire.MaxRanks, u.values[0])
	}
	*into = n
	return nil
}

func input(u use) error {
	if u.values[0] == "none" {
		u.inputRank = -1
		return nil
	}
	if err := u.number(&u.inputRank, 0); err != nil {
		return fmt.Errorf("%w; or say none", err)
	}
	return nil
}

// export takes a bare name's value from the launcher. Ranks get its whole
// environment, but for the few variables that describe its host.
func export(u use) error {
	name, value, ok := strings.Cut(u.values[0], "=")
	if !ok {
		if value, ok = os.LookupEnv(name); !ok {
			return nil
		}
	}
	return u.setenv(&u.program.env, name, value)
}

func (u use) setenv(env *[]string, name, value string) error {
	if name == "" || strings.Contains(name, "=") {
		return fmt.Errorf("%s: %.40q is not the name of a variable", u.written, name)
	}
	*env = append(*env, name+"="+value)
	return nil
}
