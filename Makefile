PREFIX ?= /usr/local
BUILD ?= build
GO ?= go

LINKS = mpirun mpiexec mpicc mpicxx mpic++ oshrun oshcc oshcxx oshc++

.PHONY: all program test race race-quick lint generated conformance conformance-tcp conformance-roce mpi4py scale osmtest churn faults kills clean

# $(BUILD) has the layout of an installed tree, and works as one.
all: program capi

include capi/build.mk
include test/apps/apps.mk
include bench/bench.mk
include packaging/build.mk
include test/fabric/survey.mk
include internal/page/build.mk

program:
	CGO_ENABLED=0 $(GO) build -trimpath -o $(BUILD)/bin/weft ./cmd/weft
	for name in $(LINKS); do ln -sf weft $(BUILD)/bin/$$name; done

test:
	$(GO) test ./...

# The tests that are left out only run programs that are built without the detector.
race:
	$(GO) test -race $$($(GO) list ./... | grep -v -e /weft/test/ -e '/capi$$')

# The part that CI has time for: where goroutines share memory, and the planners' parallel work.
race-quick:
	$(GO) test -race ./internal/job/... $(addprefix ./internal/ib/,manager/api manager/daemon manager/perf manager/sa judge/sim/...) \
		$(addprefix ./internal/msg/,accord attr checker comm engine file pgas rma/... trail transport/...) ./mpi/... ./shmem
	$(GO) test -race ./internal/ib/plan/route -run DependOnTheProcessors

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

# The rigs need root, and have no network or are slow to compile. So each test is first
# fetched, built and run here.
SUITE = $(BUILD)/conformance -prefix $(BUILD) -keep $(BUILD)/suite -way trampoline -dirs pt2pt,coll,datatype,rma

$(BUILD)/conformance: all
	$(GO) build -o $@ ./test/conformance

conformance-tcp: $(BUILD)/conformance
	$(SUITE) -quick -run '^pt2pt/sendself'
	test/rigs/three-hosts $(SUITE) $(CONFORMANCE)

conformance-roce: $(BUILD)/conformance
	$(SUITE) -quick $(CONFORMANCE) >/dev/null
	RIG_TIMEOUT=7200 test/rigs/rxe-guest sh -c \
		'WEFT_TRANSPORTS=verbs "$$@" && rdma statistic show link rxe0/1' sh $(SUITE) -quick $(CONFORMANCE)

scale:
	$(GO) test ./internal/msg/coll -v -run GrowLogarithmically -ranks 65536
	$(GO) test ./internal/job/tree -v -run AtScale

mpi4py: all
	$(GO) run ./test/mpi4py -prefix $(BUILD) $(MPI4PY)

osmtest:
	$(GO) test ./test/fabric -timeout 30m -run 'Osmtest|TablesAgree' -all-flows

churn:
	$(GO) test ./test/fabric -timeout 2h -v -run Churn -churn 1h

faults:
	$(GO) test ./internal/ib/manager/sm -timeout 0 -run 'FaultRuns|NoWrite' -fault-runs 10000

kills:
	$(GO) test ./test/faults -timeout 1h -run Killing -kills 500

clean:
	rm -rf $(BUILD)
