//go:build manual

package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

// Only `make manual` builds this command, so the program itself carries no Markdown renderer.
func init() {
	manualCommand = &cobra.Command{
		Use: "manual DIRECTORY", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error { return writeManual(c.Root(), args[0]) },
	}
}

func writeManual(root *cobra.Command, share string) error {
	var failures []error
	place := func(path string) string {
		path = filepath.Join(share, path)
		failures = append(failures, os.MkdirAll(filepath.Dir(path), 0o755))
		return path
	}
	keepLayout(root)
	for link, subcommand := range links {
		failures = append(failures, os.WriteFile(place("man/man1/"+link+".1"), []byte(".so man1/weft-"+subcommand+".1\n"), 0o644))
	}
	made := []error{
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "Weft", Manual: "Weft's manual"}, place("man/man1")),
		root.GenBashCompletionFileV2(place("bash-completion/completions/weft"), true),
		root.GenZshCompletionFile(place("zsh/site-functions/_weft")),
		root.GenFishCompletionFile(place("fish/vendor_completions.d/weft.fish"), true),
	}
	return errors.Join(append(failures, made...)...)
}

// keepLayout has help shown as it was written, and not read as Markdown.
func keepLayout(c *cobra.Command) {
	if c.Name() == "run" { // it words its help only when asked, so that jobs start sooner
		var help strings.Builder
		c.SetOut(&help)
		c.HelpFunc()(c, nil)
		c.Long = help.String()
	}
	if c.DisableAutoGenTag = true; c.Long != "" {
		c.Long = "```\n" + strings.TrimSpace(c.Long) + "\n```"
	}
	for _, child := range c.Commands() {
		keepLayout(child)
	}
}
