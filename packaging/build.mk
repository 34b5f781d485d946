# Installing, and packages. `make dist` needs a git clone, from which Go takes the version.

DIST ?= $(BUILD)/dist
TARGET = $(DESTDIR)$(PREFIX)
SHARE = $(BUILD)/share

.PHONY: manual install dist install-test arm64

# Pages and completion come from the commands' own help, by a program for the machine that builds.
manual:
	GOARCH= CGO_ENABLED=0 $(GO) run -trimpath -tags manual ./cmd/weft manual $(SHARE)
	install -D -m 644 packaging/modulefile $(SHARE)/modulefiles/weft

# Files are replaced, not overwritten, so that running jobs keep theirs.
install: all manual
	mkdir -p "$(TARGET)/lib/systemd/system" "$(TARGET)/share/doc/weft"
	cp -RP --remove-destination $(BUILD)/bin $(BUILD)/include $(BUILD)/lib $(SHARE) "$(TARGET)"
	cp -R README.md CHANGELOG.md docs "$(TARGET)/share/doc/weft"
	sed 's|=weft |=$(PREFIX)/bin/weft |' packaging/weft-sm.service >"$(TARGET)/lib/systemd/system/weft-sm.service"

dist:
	rm -rf $(DIST)
	GOFLAGS="$$($(GO) env GOFLAGS) -buildvcs=true" $(MAKE) install DESTDIR=$(abspath $(DIST))/root PREFIX=/usr/lib/weft
	GOARCH= CGO_ENABLED=0 $(GO) -C packaging/dist run . $(abspath $(DIST))/root/usr/lib/weft $(abspath $(DIST))
	rm -rf $(DIST)/root

# Needs Debian's rpm and environment-modules, and root, to install in a view of the system that only the test sees.
install-test: dist
	test/install $(DIST) $(INSTALL_TEST)

INSTALL_TEST ?= tarball deb rpm git module

# Needs Debian's qemu-user and gcc-aarch64-linux-gnu.
ARM64 = qemu-aarch64 -L /usr/aarch64-linux-gnu
arm64: program
	GOARCH=arm64 $(MAKE) capi BUILD=$(BUILD)/arm64 CC=aarch64-linux-gnu-gcc FC=none
	aarch64-linux-gnu-gcc -O2 -I$(BUILD)/arm64/include -o $(BUILD)/arm64/heat examples/heat-c/*.c -L$(BUILD)/arm64/lib -lmpi_abi -lm -Wl,-rpath,'$$ORIGIN/lib'
	$(BUILD)/bin/weft run -n 3 $(ARM64) $(BUILD)/arm64/heat 64 200
	GOARCH=arm64 CGO_ENABLED=0 $(GO) test -exec '$(ARM64)' -timeout 30m $(ARM64_TESTS)

ARM64_TESTS ?= ./internal/sys ./internal/msg/... ./shmem ./internal/ib/manager/sm ./internal/ib/plan/route ./internal/ib/judge/verify
