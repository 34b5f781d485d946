package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/pflag"

	"github.com/weft/weft/internal/ib/conf"
)

// AddFlags declares OpenSM's flags for the settings.
func AddFlags(flags *pflag.FlagSet) {
	flags.StringP("config", "F", DefaultFile, "configuration `file`")
	for _, s := range new(Settings).table() {
		long, short, _ := strings.Cut(s.flag, ",")
		switch {
		case long == "":
		case s.standard == "FALSE" || s.standard == "TRUE":
			flags.BoolP(long, short, false, s.help)
		case s.standard == null || s.standard == "0":
			flags.StringP(long, short, "", s.help)
		default:
			flags.StringP(long, short, s.standard, s.help)
		}
	}
	flags.BoolP("erase_log_file", "e", false, "replace the log rather than append to it")
	flags.CountP("verbose", "v", "log more")
	flags.BoolP("log_all", "V", false, "the same as -D 0xff")
	for name := range strings.FieldsSeq(unusedValueFlags) {
		long, short, _ := strings.Cut(name, ",")
		flags.StringP(long, short, "", "")
		flags.Lookup(long).Hidden = true
	}
	for name := range strings.FieldsSeq(unusedSwitches) {
		long, short, _ := strings.Cut(name, ",")
		flags.BoolP(long, short, false, "")
		flags.Lookup(long).Hidden = true
	}
}

// Load returns the defaults, overridden by the configuration file, overridden
// by the flags. With isolated set, no default path of this host is used.
func Load(flags *pflag.FlagSet, isolated bool) (*Settings, error) {
	s := &Settings{values: map[string]string{}}
	table := map[string]setting{}
	for _, entry := range s.table() {
		table[entry.name] = entry
		if err := s.set(entry, entry.standard); err != nil {
			return nil, err
		}
	}
	locate := findDefault
	if isolated {
		locate = func(string) string { return "" }
	}
	path, named := flags.Lookup("config").Value.String(), flags.Changed("config")
	if !named {
		path = locate(DefaultFile)
	}
	if named || path != "" {
		text, err := conf.Read(path)
		if err != nil {
			return nil, err
		}
		if err := s.parse(table, path, text); err != nil {
			return nil, err
		}
	}
	if isolated {
		s.LogFile, s.DumpDir, s.StateFile, s.PIDFile, s.Background = "", "", "", "", false
	}
	for standard, path := range map[string]*string{
		DefaultPartitions: &s.PartitionFile, DefaultQoSPolicy: &s.QoSFile, DefaultTorus: &s.TorusFile, DefaultRouters: &s.RouterFile,
	} {
		// Red Hat's OpenSM writes its own defaults into the files that it generates.
		if *path == standard || *path == filepath.Join("/etc/rdma", filepath.Base(standard)) && standard != DefaultPartitions {
			*path = locate(standard)
		}
	}
	if err := s.applyFlags(table, flags); err != nil {
		return nil, err
	}
	if s.noEnforcement {
		s.Manager.Enforcement = 0
	}
	if names := slices.Sorted(maps.Keys(s.qosValues())); !s.QoS && len(names) > 0 {
		s.Ignored = append(s.Ignored, strings.Join(names, ", ")+": no effect without qos TRUE or -Q")
	}
	return s, nil
}

// configDirs are where distributions keep OpenSM's files: Debian, then Red Hat.
var configDirs = []string{"/etc/opensm", "/etc/rdma"}

// findDefault returns where this host has the file of a default path, or "".
// One that cannot be read still counts, so that it is an error.
func findDefault(standard string) string {
	for _, dir := range configDirs {
		path := filepath.Join(dir, filepath.Base(standard))
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return path
		}
	}
	return ""
}

func (s *Settings) set(entry setting, value string) error {
	s.values[entry.name] = value
	err := entry.set(value)
	if err != nil && isKey(entry.name) {
		return errBadKey
	}
	return err
}

func (s *Settings) parse(table map[string]setting, file, text string) error {
	stock := stockValues()
	for line := range conf.Lines(file, text) {
		end := strings.IndexAny(line.Text+" ", " \t=")
		name := strings.ToLower(line.Text[:end])
		value := strings.Trim(strings.TrimLeft(line.Text[end:], " \t="), `"'`)
		if value == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
			if isKey(line.Text) {
				return line.Errorf("expected the name of a setting and its value")
			}
			return line.Errorf("expected the name of a setting and its value, not %.60q", line.Text)
		}
		if isKey(name) {
			value = keyInFile(value)
		}
		standard, known := stock[name]
		switch entry, acted := table[name]; {
		case acted:
			if err := s.set(entry, value); err != nil {
				return line.Errorf("%s: %w", name, err)
			}
		case !known:
			// Vendors' builds have hundreds more, so a strange name is no error, unless it
			// looks like a slip that would open the partitions.
			near := nearest(name, table)
			if near == "partition_config_file" {
				return line.Errorf("unknown setting %s; did you mean %s?", name, near)
			} else if near != "" {
				near = "; did you mean " + near + "?"
			}
			s.Ignored = append(s.Ignored, line.Errorf("unknown setting %.60q has no effect%s", name, near).Error())
		case !sameValue(value, standard):
			s.Ignored = append(s.Ignored, line.Errorf("Weft does not act on %s", name).Error())
		}
	}
	return nil
}

func nearest(name string, table map[string]setting) string {
	for _, candidate := range slices.Sorted(maps.Keys(table)) {
		if len(name) < 2*len(candidate) && levenshtein.ComputeDistance(name, candidate) <= 1+len(candidate)/8 {
			return candidate
		}
	}
	return ""
}

func (s *Settings) applyFlags(table map[string]setting, flags *pflag.FlagSet) error {
	for _, entry := range s.table() {
		long, _, _ := strings.Cut(entry.flag, ",")
		if !flags.Changed(long) {
			continue
		}
		value := flags.Lookup(long).Value.String()
		if entry.standard == "FALSE" {
			value = strings.ToUpper(value)
		} else if isKey(entry.name) {
			value = "0x" + strings.TrimPrefix(strings.ToLower(value), "0x")
		}
		if err := s.set(entry, value); err != nil {
			return fmt.Errorf("--%s: %w", long, err)
		}
	}
	flags.Visit(func(f *pflag.Flag) {
		if f.Hidden {
			s.Ignored = append(s.Ignored, "Weft does not act on --"+f.Name)
		}
	})
	more, errVerbose := flags.GetCount("verbose")
	all, errAll := flags.GetBool("log_all")
	erase, errErase := flags.GetBool("erase_log_file")
	if all {
		more = 8
	}
	if more > 0 {
		s.values["log_flags"] = fmt.Sprintf("%#02x", uint8((int(s.LogFlags)+1)<<min(more, 8)-1))
	}
	if erase {
		s.values["accum_log_file"] = "FALSE"
	}
	return errors.Join(errVerbose, errAll, errErase,
		table["log_flags"].set(s.values["log_flags"]), table["accum_log_file"].set(s.values["accum_log_file"]))
}

// NeedRestart returns the names of the settings that differ from those of a
// running manager, and that it cannot take up.
func (s *Settings) NeedRestart(running *Settings) (names []string) {
	reloaded := []string{"partition_config_file", "quirks_file", "prefix_routes_file", "allowed_sm_guids"}
	for _, entry := range slices.Concat(s.routingTable(), s.legendTable()) {
		reloaded = append(reloaded, entry.name)
	}
	for _, entry := range s.table() {
		if s.values[entry.name] != running.values[entry.name] && !slices.Contains(reloaded, entry.name) {
			names = append(names, entry.name)
		}
	}
	return names
}

// Format returns the settings in force as an opensm.conf.
func (s *Settings) Format() []byte {
	text := []byte("# Settings of weft sm, in the format of opensm.conf.\n")
	for _, entry := range s.table() {
		text = fmt.Appendf(text, "\n# %s\n%s %s\n", strings.ReplaceAll(entry.help, "`", ""), entry.name, s.values[entry.name])
	}
	return text
}
