package param

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

// kind is a type of tunable.
type kind[T any] struct {
	name  string
	parse func(string) (T, error)
}

// Switch is a choice that can be left to Weft.
type Switch uint8

// The values of a Switch, written auto, true and false.
const (
	Auto Switch = iota
	On
	Off
)

var (
	boolean    = kind[bool]{"bool", parseBool}
	autoSwitch = kind[Switch]{"auto or bool", parseSwitch}
	duration   = kind[time.Duration]{"duration", parseDuration}
)

func text(name string) kind[string] {
	return kind[string]{name, func(text string) (string, error) { return text, nil }}
}

const unlimited = math.MaxInt64

// size is a number of bytes up to a limit.
func size(most int64) kind[int64] {
	name := "size"
	if most < unlimited {
		name += " up to " + formatSize(most)
	}
	return kind[int64]{name, func(text string) (int64, error) {
		bytes, err := parseSize(text)
		if err == nil && bytes > most {
			err = errors.New("want a " + name)
		}
		return bytes, err
	}}
}

var sizeUnits = [...]string{"B", "KiB", "MiB", "GiB", "TiB"}

func formatSize(bytes int64) string {
	unit := 0
	for ; bytes >= 1024 && bytes%1024 == 0 && unit < len(sizeUnits)-1; unit++ {
		bytes /= 1024
	}
	return strconv.FormatInt(bytes, 10) + sizeUnits[unit]
}

// parseSize takes k, kB and KiB alike as 1024, as Open MPI does.
func parseSize(text string) (int64, error) {
	text = strings.ToLower(text)
	if hex, ok := strings.CutPrefix(text, "0x"); ok {
		if bytes, err := strconv.ParseUint(hex, 16, 63); err == nil {
			return int64(bytes), nil
		}
	}
	unit := strings.TrimLeft(text, "0123456789.")
	number, err := strconv.ParseFloat(text[:len(text)-len(unit)], 64)
	unit = strings.TrimSpace(unit)
	for power, name := range sizeUnits {
		name = strings.ToLower(name)
		if unit == name || power == 0 && unit == "" || power > 0 && (unit == name[:1] || unit == name[:1]+"b") {
			bytes := math.Ldexp(number, 10*power)
			if err == nil && bytes < 1<<53 && bytes == math.Trunc(bytes) {
				return int64(bytes), nil
			}
		}
	}
	return 0, errors.New("want a whole number of bytes, such as 4096, 64k or 1MiB")
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "1", "true", "t", "yes", "y", "on", "enabled":
		return true, nil
	case "0", "false", "f", "no", "n", "off", "disabled":
		return false, nil
	}
	return false, errors.New("want true or false")
}

func parseSwitch(text string) (Switch, error) {
	on, err := parseBool(text)
	switch {
	case strings.EqualFold(text, "auto") || text == "-1":
		return Auto, nil
	case err != nil:
		return Auto, errors.New("want auto, true or false")
	case on:
		return On, nil
	}
	return Off, nil
}

func parseDuration(text string) (time.Duration, error) {
	if strings.Trim(text, "0123456789.") == "" {
		text += "s"
	}
	d, err := time.ParseDuration(strings.ToLower(text))
	if err != nil || d < 0 {
		return 0, errors.New("want seconds, or a time such as 500ms or 1h30m")
	}
	return d, nil
}
