package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"
)

const root = "../.."

type page struct {
	name   string   // from the repository's root
	prose  []string // by line, and empty within blocks
	blocks []block
}

type block struct {
	language string
	line     int // of its opening fence
	lines    []string
}

func (b block) text() string { return strings.Join(b.lines, "\n") + "\n" }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readPage(name string) page {
	p := page{name: name, prose: strings.Split(string(must(os.ReadFile(filepath.Join(root, name)))), "\n")}
	var open *block
	var indent string
	for i, line := range p.prose {
		before, language, found := strings.Cut(line, "```")
		switch isFence := found && strings.TrimSpace(before) == ""; {
		case isFence && open == nil:
			p.blocks = append(p.blocks, block{language: language, line: i + 1})
			open, indent = &p.blocks[len(p.blocks)-1], before
		case isFence:
			open = nil
		case open != nil:
			open.lines = append(open.lines, strings.TrimPrefix(line, indent))
		default:
			continue
		}
		p.prose[i] = ""
	}
	return p
}

func pages() []page {
	all := []page{readPage("README.md")}
	for _, path := range must(filepath.Glob(root + "/docs/*.md")) {
		all = append(all, readPage("docs/"+filepath.Base(path)))
	}
	return all
}

var (
	heading  = regexp.MustCompile(`^#+ (.*)`)
	link     = regexp.MustCompile(`\]\(([^)]*)\)`)
	codeSpan = regexp.MustCompile("`([^`]+)`")
)

// hasAnchor reports whether a heading gets the anchor, by GitHub's rule.
func (p page) hasAnchor(anchor string) bool {
	slug := func(r rune) rune {
		if r == ' ' {
			return '-'
		} else if r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}
	for _, line := range p.prose {
		if title := heading.FindStringSubmatch(line); title != nil && strings.Map(slug, title[1]) == anchor {
			return true
		}
	}
	return false
}

func TestLinksLeadSomewhere(t *testing.T) {
	linked := map[string]bool{"README.md": true}
	for _, p := range pages() {
		for i, line := range p.prose {
			for _, found := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(line, "code"), -1) {
				if strings.Contains(found[1], "://") {
					continue
				}
				file, anchor, _ := strings.Cut(found[1], "#")
				target := p.name
				if file != "" {
					target = filepath.Join(filepath.Dir(p.name), file)
					linked[target] = true
				}
				if _, err := os.Stat(filepath.Join(root, target)); err != nil {
					t.Errorf("%s:%d: there is no %s", p.name, i+1, target)
				} else if anchor != "" && !readPage(target).hasAnchor(anchor) {
					t.Errorf("%s:%d: %s has no heading for #%s", p.name, i+1, target, anchor)
				}
			}
		}
	}
	for _, p := range pages() {
		if !linked[p.name] {
			t.Errorf("no page links to %s", p.name)
		}
	}
}

// A block with no language, or another name for the shell's, would never be run.
func TestBlocksNameTheirLanguage(t *testing.T) {
	known := regexp.MustCompile(`^(sh|console|go|c|fortran|text|ini|json)$`)
	for _, p := range pages() {
		for _, b := range p.blocks {
			if !known.MatchString(b.language) {
				t.Errorf("%s:%d: the language %q does not match %s", p.name, b.line, b.language, known)
			} else if b.language != "console" && strings.HasPrefix(b.text(), "$ ") {
				t.Errorf("%s:%d: a block with a prompt must be a console block", p.name, b.line)
			}
		}
	}
}
