// Dist makes a tarball, a .deb and an .rpm of an installed tree.
//
//	dist TREE DIRECTORY
//
// It is a module of its own, so that its dependencies stay out of users' builds.
package main

import (
	"debug/buildinfo"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/goreleaser/nfpm/v2"
	"github.com/goreleaser/nfpm/v2/deb"
	"github.com/goreleaser/nfpm/v2/files"
	"github.com/goreleaser/nfpm/v2/rpm"
)

// home keeps the libraries and mpirun out of the way of the distribution's own.
const home = "/usr/lib/weft"

// distribution is what differs between the two kinds of package.
type distribution struct {
	packager     nfpm.Packager
	modules, zsh string // folders
	needs, likes []string
}

var distributions = []distribution{
	{deb.Default, "/usr/share/modules/modulefiles", "/usr/share/zsh/vendor-completions", []string{"libc6"}, []string{"libibverbs1", "ibverbs-providers", "libibumad3"}},
	{rpm.DefaultRPM, "/usr/share/modulefiles", "/usr/share/zsh/site-functions", []string{"glibc"}, []string{"libibverbs", "libibumad"}},
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: dist TREE DIRECTORY")
	}
	if err := pack(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func pack(tree, directory string) error {
	version, arch, err := identify(tree + "/bin/weft")
	if err != nil {
		return err
	}
	name := fmt.Sprintf("weft-%s-linux-%s", version, arch)
	err = write(filepath.Join(directory, name+".tar.gz"), func(file *os.File) error {
		tar := exec.Command("tar", "-cz", "--owner=0", "--group=0", "--sort=name", "--transform", `s,^\.,`+name+",S", "-C", tree, ".")
		tar.Stdout, tar.Stderr = file, os.Stderr
		return tar.Run()
	})
	if err != nil {
		return err
	}
	for _, d := range distributions {
		info := nfpm.WithDefaults(&nfpm.Info{
			Name: "weft", Version: version, Arch: arch, Section: "net", Homepage: "https://github.com/weft/weft",
			Maintainer:   "Weft maintainers <maintainers@users.noreply.weft.example>",
			Description:  "MPI, OpenSHMEM and an InfiniBand subnet manager\nIt installs beside other MPI libraries and OpenSM, and starts no service.",
			Overridables: nfpm.Overridables{Contents: d.contents(tree), Depends: d.needs, Recommends: d.likes},
		})
		if err := write(filepath.Join(directory, d.packager.ConventionalFileName(info)), func(file *os.File) error { return d.packager.Package(info, file) }); err != nil {
			return err
		}
	}
	return nil
}

func identify(program string) (version, arch string, err error) {
	build, err := buildinfo.ReadFile(program)
	if err != nil {
		return "", "", err
	}
	for _, setting := range build.Settings {
		if setting.Key == "GOARCH" {
			arch = setting.Value
		}
	}
	if version, named := strings.CutPrefix(build.Main.Version, "v"); named {
		return version, arch, nil
	}
	return "", "", fmt.Errorf("%s has no version; build it in a git clone", program)
}

func write(path string, fill func(*os.File) error) error {
	file, err := renameio.NewPendingFile(path, renameio.WithPermissions(0o644))
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // there is a better error to report, or none
	if err := fill(file.File); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	fmt.Println(path)
	return file.CloseAtomicallyReplace()
}

// contents is the tree, and links to it from where the system looks.
func (d distribution) contents(tree string) files.Contents {
	contents := files.Contents{
		{Source: tree, Destination: home, Type: files.TypeTree},
		{Source: tree + "/lib/systemd/system/weft-sm.service", Destination: "/usr/lib/systemd/system/weft-sm.service"},
	}
	link := func(pattern, folder, suffix string) {
		paths, _ := filepath.Glob(filepath.Join(tree, pattern)) // the patterns are sound
		for _, path := range paths {
			contents = append(contents, &files.Content{
				Source: home + strings.TrimPrefix(path, tree), Destination: filepath.Join(folder, filepath.Base(path)+suffix), Type: files.TypeSymlink,
			})
		}
	}
	link("bin/weft", "/usr/bin", "")
	link("bin/mpi*", "/usr/bin", ".weft")
	link("bin/osh*", "/usr/bin", ".weft")
	link("share/man/man1/weft*", "/usr/share/man/man1", "")
	link("share/bash-completion/completions/weft", "/usr/share/bash-completion/completions", "")
	link("share/zsh/site-functions/_weft", d.zsh, "")
	link("share/fish/vendor_completions.d/weft.fish", "/usr/share/fish/vendor_completions.d", "")
	link("share/modulefiles/weft", d.modules, "")
	return contents
}
