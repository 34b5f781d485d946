package param

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
)

const (
	ownPrefix     = "WEFT_"
	openMPIPrefix = "OMPI_MCA_"

	// FileVariable names a file of tunables that is read after the standard ones.
	FileVariable = "WEFT_PARAM_FILE"

	// Tripwire starts the value of a variable with which the launcher stops another MPI library.
	Tripwire = "weft: this MPI library cannot join the job; link it dynamically and give the launcher of a full installation --abi "

	maxFileSize = 16 << 20
)

// Load returns this process's tunables, from files and then the environment.
func Load() (*Set, error) { return LoadFrom(os.Environ()) }

// LoadFrom is Load for a process with the given environment.
func LoadFrom(environ []string) (*Set, error) {
	getenv := func(name string) (value string) {
		for _, variable := range environ {
			if rest, ok := strings.CutPrefix(variable, name); ok && strings.HasPrefix(rest, "=") {
				value = rest[1:]
			}
		}
		return value
	}
	set := Defaults()
	for _, file := range standardFiles(getenv("HOME"), getenv("XDG_CONFIG_HOME")) {
		// A container's user often cannot enter the HOME that it inherited.
		if _, err := os.Stat(file.path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		if err := set.readFile(file); err != nil {
			return nil, err
		}
	}
	if path := getenv(FileVariable); path != "" {
		if err := set.readFile(file{path: path}); err != nil {
			return nil, err
		}
	}
	for _, info := range declared {
		if info.Also != "" && getenv(info.Also) != "" {
			if err := set.Assign(info.Name, getenv(info.Also), info.Also); err != nil {
				return nil, err
			}
		}
	}
	for _, prefix := range []string{openMPIPrefix, ownPrefix} {
		if err := set.readVariables(environ, prefix); err != nil {
			return nil, err
		}
	}
	return set, nil
}

type file struct {
	path    string
	foreign bool // written for Open MPI, so any name may appear
}

func standardFiles(home, config string) []file {
	files := []file{{path: "/etc/weft/params.conf"}}
	if home != "" {
		files = append(files, file{home + "/.openmpi/mca-params.conf", true})
		if config == "" {
			config = home + "/.config"
		}
	}
	if config != "" {
		files = append(files, file{path: config + "/weft/params.conf"})
	}
	return files
}

func (s *Set) readVariables(environ []string, prefix string) error {
	for _, variable := range environ {
		key, value, _ := strings.Cut(variable, "=")
		name, ok := strings.CutPrefix(key, prefix)
		if !ok || value == "" || strings.HasPrefix(value, Tripwire) {
			continue
		}
		// Other programs set such variables too, so an unknown name is no error.
		if name = canonical(name); takesEffect(name) {
			if err := s.Assign(name, value, key); err != nil {
				return err
			}
		} else if prefix == openMPIPrefix || slip(name) != "" {
			s.ignore(strings.Clone(name), strings.Clone(value), strings.Clone(key))
		}
	}
	return nil
}

func (s *Set) readFile(f file) error {
	lines, err := ReadLines(f.path)
	if err != nil {
		return err
	}
	for _, line := range lines {
		name, value, ok := strings.Cut(line.Text, "=")
		name, value = canonical(strings.TrimSpace(name)), unquote(strings.TrimSpace(value))
		switch {
		case f.foreign && !takesEffect(name):
			s.ignore(name, value, line.Source)
		case !ok:
			return fmt.Errorf("%s: want name = value, not %.60q", line.Source, line.Text)
		default:
			if err := s.Assign(name, value, line.Source); err != nil {
				return err
			}
		}
	}
	return nil
}

func unquote(value string) string {
	if n := len(value); n >= 2 && value[0] == value[n-1] && (value[0] == '"' || value[0] == '\'') {
		return value[1 : n-1]
	}
	return value
}

// Line is a line of a settings file, without its comment and outer spaces.
type Line struct {
	Text   string
	Source string // file:line
}

// ReadLines returns the lines of a settings file that hold more than a comment.
func ReadLines(path string) (lines []Line, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s: larger than %s", path, formatSize(maxFileSize))
	}
	text := strings.TrimPrefix(string(data), "\ufeff")
	if strings.Contains(text, "\x00") {
		return nil, fmt.Errorf("%s: not UTF-8 text", path)
	}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		line, _, _ = strings.Cut(line, "#")
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, Line{line, fmt.Sprintf("%s:%d", path, i+1)})
		}
	}
	return lines, nil
}
