PREFIX ?= /usr/local
BUILD ?= build
GO ?= go

LINKS = mpirun mpiexec mpicc mpicxx mpic++

.PHONY: all program install test race lint generated conformance mpi4py faults bench clean

# $(BUILD) has the layout of an installed tree, and works as one.
all: program capi

include capi/build.mk

program:
	CGO_ENABLED=0 $(GO) build -trimpath -o $(BUILD)/bin/weft ./cmd/weft
	for name in $(LINKS); do ln -sf weft $(BUILD)/bin/$$name; done

# Files are replaced, not overwritten, so that running jobs keep theirs.
install: all
	mkdir -p "$(DESTDIR)$(PREFIX)"
	cp -RP --remove-destination $(BUILD)/bin $(BUILD)/include $(BUILD)/lib "$(DESTDIR)$(PREFIX)"

test:
	$(GO) test ./...

race:
	$(GO) test -race ./...

lint:
	$(GO) vet ./...
	GOARCH=arm64 CGO_ENABLED=0 $(GO) vet ./...
	golangci-lint run

# Fails if generating changes or adds a file that is not staged.
generated:
	$(GO) generate ./...
	$(GO) mod tidy -diff
	git diff --exit-code
	test -z "$$(git ls-files --others --exclude-standard)"

# The rest take minutes. CI runs a part of the first two.
conformance: all
	$(GO) run ./test/conformance -prefix $(BUILD) $(CONFORMANCE)

mpi4py: all
	$(GO) run ./test/mpi4py -prefix $(BUILD) $(MPI4PY)

faults:
	$(GO) test ./internal/ib/sm -timeout 0 -run 'FaultRuns|NoWrite' -fault-runs 10000

# Needs root the first time, to install the peers. Run nothing else meanwhile.
bench: all
	$(GO) build -o $(BUILD)/mpibench ./bench/mpibench
	bench/compare-mpi --weft $(BUILD) --without-rma
	bench/compare-mpi --weft $(BUILD) --without-rma --program $(abspath $(BUILD))/mpibench
	bench/compare-mpi --weft $(BUILD) --without-rma --ranks 8
	bench/compare-mpi --weft $(BUILD) --without-rma --ranks 8 --program $(abspath $(BUILD))/mpibench
	bench/compare-startup --weft $(BUILD)

clean:
	rm -rf $(BUILD)
