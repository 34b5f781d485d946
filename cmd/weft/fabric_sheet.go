package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/ib/tools/survey"
)

// A sheet is the text of a result, for an operator.
type sheet struct {
	*bufio.Writer
	colour bool
}

// The styles of a terminal.
const (
	bold   = "1"
	faint  = "2"
	red    = "1;31"
	green  = "32"
	yellow = "1;33"
	cyan   = "36"
)

func (s sheet) paint(style, text string) string {
	if !s.colour {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

func (s sheet) line(format string, args ...any) { fmt.Fprintf(s, format+"\n", args...) }

func (s sheet) row(label, format string, args ...any) {
	s.line("  %-12s%s", label, fmt.Sprintf(format, args...))
}

func (s sheet) heading(text string) { s.line("\n%s", s.paint(bold, text)) }

func (s sheet) title(f survey.Summary) {
	s.line("%s: %s; %s, %s, %s", s.paint(bold, f.Name), f.Shape,
		survey.Count(f.Switches, "switch"), survey.Count(f.Adapters, "adapter"), survey.Count(f.Links, "link"))
	if f.Routes != "" {
		s.row("routes", "%s", f.Routes)
	}
}

// advise wraps a sentence that says what to do.
func (s sheet) advise(indent, text string) {
	const width = 100
	line := ""
	for word := range strings.FieldsSeq(text) {
		if line != "" && len(indent)+len(line)+len(word) >= width {
			s.line("%s%s", indent, s.paint(cyan, line))
			line = ""
		}
		line = strings.TrimPrefix(line+" "+word, " ")
	}
	if line != "" {
		s.line("%s%s", indent, s.paint(cyan, line))
	}
}

// table aligns rows under a header. Each letter of align is l or r.
func (s sheet) table(align string, rows [][]string) {
	widths := make([]int, len(align))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], len([]rune(cell)))
		}
	}
	for number, row := range rows {
		var text strings.Builder
		for i, cell := range row {
			width := widths[i]
			if align[i] == 'l' {
				width = -width
			}
			fmt.Fprintf(&text, "  %*s", width, cell)
		}
		if line := strings.TrimRight(text.String(), " "); number == 0 {
			s.line("%s", s.paint(faint, line))
		} else {
			s.line("%s", line)
		}
	}
}

func (s sheet) more(indent string, shown, all int) {
	if all > shown {
		s.line("%sand %s more, which --json lists", indent, survey.Number(all-shown))
	}
}

func percent(share float64) string {
	if share > 0 && share < 0.0005 {
		return "<0.1%"
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", 100*share), ".0") + "%"
}

// addJSONFlag returns a function that prints a result as the flag asks.
func addJSONFlag(cmd *cobra.Command) (present func(result any, show func(sheet)) error) {
	asJSON := cmd.Flags().Bool("json", false, "print the result as JSON")
	return func(result any, show func(sheet)) error {
		if *asJSON {
			return survey.WriteJSON(cmd.OutOrStdout(), result, "  ")
		}
		s := sheet{bufio.NewWriter(cmd.OutOrStdout()), terminalWidth(os.Stdout) > 0 && os.Getenv("NO_COLOR") == ""}
		show(s)
		return s.Flush()
	}
}
