package manual

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weft/weft/internal/job/command"
	"github.com/weft/weft/internal/param"
	"github.com/weft/weft/test/built"
)

const same, different, absent = "Same", "Different", "Absent"

// verdicts maps names, which may hold a *, to what a page says of them.
type verdicts map[string]string

func readVerdicts(t *testing.T, name string) (flags, settings verdicts) {
	t.Helper()
	flags, settings = verdicts{}, verdicts{}
	row := regexp.MustCompile(`^(\|.*)\| (Same|Different|Absent) \|`)
	for _, line := range readPage(name).prose {
		found := row.FindStringSubmatch(line)
		if found == nil {
			continue
		}
		for _, span := range codeSpan.FindAllStringSubmatch(found[1], -1) {
			into := settings
			if strings.HasPrefix(span[1], "-") {
				into = flags
			}
			if into[span[1]] != "" {
				t.Errorf("%s is listed twice", span[1])
			}
			into[span[1]] = found[2]
		}
	}
	if len(flags) == 0 || len(settings) == 0 {
		t.Fatalf("%s has no tables", name)
	}
	return flags, settings
}

func (v verdicts) of(name string) string {
	for pattern, verdict := range v {
		if must(path.Match(pattern, name)) {
			return verdict
		}
	}
	return ""
}

// flagsIn returns the flags that start the lines of a help text.
func flagsIn(t *testing.T, help string) (flags []string) {
	t.Helper()
	for _, line := range regexp.MustCompile(`(?m)^ {0,6}(--?\w[-\w]*(\||, )?)+`).FindAllString(help, -1) {
		flags = append(flags, strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" |,", r) })...)
	}
	if len(flags) == 0 {
		t.Fatalf("no flags in:\n%s", help)
	}
	return flags
}

func TestMpirunIsAsThePageSays(t *testing.T) {
	flags, parameters := readVerdicts(t, "docs/from-open-mpi.md")
	for flag, verdict := range flags {
		_, err := command.Parse([]string{flag}, param.Defaults())
		if unknown := err != nil && strings.HasPrefix(err.Error(), "unknown flag"); unknown != (verdict == absent) {
			t.Errorf("%s is listed as %s, but gives: %v", flag, verdict, err)
		}
	}
	for name, verdict := range parameters {
		set := param.Defaults()
		if _, err := param.Lookup(name); verdict != absent && err != nil {
			t.Errorf("%s is listed as %s, but %v", name, verdict, err)
		} else if verdict == absent && (set.Assign(name, "1", param.CommandLine) != nil || len(set.Ignored()) != 1) {
			t.Errorf("%s is listed as absent, but is refused or has an effect", name)
		}
	}
	for _, tunable := range param.All() {
		for _, name := range tunable.OpenMPI {
			if verdict := parameters.of(name); verdict != same && verdict != different {
				t.Errorf("%s sets %s, but is listed as %q", name, tunable.Name, verdict)
			}
		}
	}
}

func TestPageHasEveryFlagOfOpenMPI(t *testing.T) {
	built.Needs(t, "mpirun.openmpi")
	flags, _ := readVerdicts(t, "docs/from-open-mpi.md")
	for _, flag := range flagsIn(t, run(t, "mpirun.openmpi", "--allow-run-as-root", "--help", "all")) {
		if name := strings.TrimLeft(flag, "-"); flags["-"+name] == "" && flags["--"+name] == "" {
			t.Errorf("%s is not listed", flag)
		}
	}
}

func TestEveryParameterOfOpenMPIIsAccepted(t *testing.T) {
	built.Needs(t, "ompi_info")
	found := regexp.MustCompile(`:param:(\w+):value:`).FindAllStringSubmatch(run(t, "ompi_info", "--all", "--parsable"), -1)
	if len(found) == 0 {
		t.Fatal("ompi_info lists none")
	}
	for _, parameter := range found {
		if err := param.Defaults().Assign(parameter[1], "1", param.CommandLine); err != nil && strings.Contains(err.Error(), "no tunable is named") {
			t.Error(err)
		}
	}
}

// template returns the settings that a manager writes with -c, and what it prints meanwhile.
func template(t *testing.T, program string, args ...string) (values map[string]string, said string) {
	t.Helper()
	file, values := t.TempDir()+"/opensm.conf", map[string]string{}
	said = run(t, program, append(args, "-c", file)...)
	for _, found := range regexp.MustCompile(`(?m)^(\w+) (.*)`).FindAllStringSubmatch(string(must(os.ReadFile(file))), -1) {
		values[found[1]] = found[2]
		if n, err := strconv.ParseUint(found[2], 0, 64); err == nil {
			values[found[1]] = strconv.FormatUint(n, 10)
		}
	}
	return values, said
}

func TestManagerIsAsThePageSays(t *testing.T) {
	flags, settings := readVerdicts(t, "docs/from-opensm.md")
	weft := bin(t) + "/weft"
	offered := flagsIn(t, run(t, weft, "sm", "--help"))
	for flag, verdict := range flags {
		if slices.Contains(offered, flag) == (verdict == absent) {
			t.Errorf("%s is listed as %s, but weft sm --help disagrees", flag, verdict)
		} else if verdict == absent {
			if _, said := template(t, weft, "sm", "-F", os.DevNull, flag+"=1"); !strings.Contains(said, "does not act on") {
				t.Errorf("%s is listed as absent, but weft sm says %q", flag, said)
			}
		}
	}
	acted, _ := template(t, weft, "sm", "-F", os.DevNull)
	matched := map[string]bool{}
	for name := range acted {
		for pattern := range settings {
			matched[pattern] = matched[pattern] || must(path.Match(pattern, name))
		}
	}
	for pattern, verdict := range settings {
		if matched[pattern] == (verdict == absent) {
			t.Errorf("%s is listed as %s, but weft sm -c disagrees", pattern, verdict)
		}
	}
}

func TestPageHasAllOfOpenSM(t *testing.T) {
	built.Needs(t, "opensm")
	flags, settings := readVerdicts(t, "docs/from-opensm.md")
	help, _ := built.Tool("opensm", "--help") // its status is not 0
	for _, flag := range flagsIn(t, help) {
		if flags[flag] == "" && flags[flag[1:]] == "" { // it has --D for -D
			t.Errorf("%s is not listed", flag)
		}
	}
	ours, _ := template(t, bin(t)+"/weft", "sm", "-F", os.DevNull)
	theirs, _ := template(t, "opensm", "-F", os.DevNull)
	for name, value := range theirs {
		if verdict := settings.of(name); verdict == "" {
			t.Errorf("%s is not listed", name)
		} else if verdict == same && ours[name] != value {
			t.Errorf("%s is listed as the same, but its default is %s, and OpenSM's is %s", name, ours[name], value)
		}
	}
	for name := range settings {
		if _, exists := theirs[name]; !exists && !strings.Contains(name, "*") {
			t.Errorf("OpenSM has no %s", name)
		}
	}
}
