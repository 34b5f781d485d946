# Builds the C face into $(BUILD)/lib and $(BUILD)/include. Include it from the
# project's root, or run: make -f capi/build.mk capi

BUILD ?= build
GO ?= go
CFLAGS ?= -O2 -g

CAPI_FILES = $(BUILD)/include/mpi.h $(BUILD)/lib/libweft.so $(BUILD)/lib/libmpi_abi.so.1 $(BUILD)/lib/libmpi_abi.so

# A guest runtime sends no signals to the program's threads, keeps the stack that
# face.newThread grows, and spends no time on the CPU limit or on naming or sampling its memory.
CAPI_GODEBUG = asyncpreemptoff=1,gcshrinkstackoff=1,updatemaxprocs=0,containermaxprocs=0,decoratemappings=0,memprofilerate=0

.PHONY: capi capi-always
capi: $(CAPI_FILES)

# Go knows when this is out of date.
$(BUILD)/lib/libweft.so: capi-always
	CGO_ENABLED=1 $(GO) build -buildmode=c-shared -trimpath -ldflags='-X runtime.godebugDefault=$(CAPI_GODEBUG)' -o $@ ./capi/core
	@rm -f $(BUILD)/lib/libweft.h

$(BUILD)/lib/libmpi_abi.so.1: $(wildcard capi/front/*) capi/include/mpi.h
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -std=gnu11 -Wall -Wextra -fPIC -fvisibility=hidden -fexceptions -fno-stack-protector -Icapi/include \
		-shared -Wl,-soname,libmpi_abi.so.1,-z,nodelete,-z,defs $(LDFLAGS) -o $@ capi/front/*.c -pthread -ldl

$(BUILD)/lib/libmpi_abi.so: $(BUILD)/lib/libmpi_abi.so.1
	ln -sf $(<F) $@

$(BUILD)/include/mpi.h: capi/include/mpi.h
	@mkdir -p $(@D)
	cp $< $@

include capi/foreign/foreign.mk
include capi/fortran/build.mk

# OpenSHMEM's front is 1,700 routines of one line, for which more effort buys only a longer build.
SHMEM_HEADERS = $(patsubst capi/shmem/%,$(BUILD)/%,$(wildcard capi/shmem/include/*.h capi/shmem/include/mpp/*.h))
capi: $(SHMEM_HEADERS) $(BUILD)/lib/libshmem.so

$(BUILD)/lib/libshmem.so.1: $(wildcard capi/shmem/front/* capi/shmem/include/*.h) $(BUILD)/lib/libmpi_abi.so
	$(CC) $(CFLAGS) -O1 -g0 -std=gnu11 -Wall -Wextra -fPIC -fno-stack-protector -Icapi/shmem/include -shared \
		-Wl,-soname,libshmem.so.1,-z,nodelete,-z,defs,-rpath,'$$ORIGIN' $(LDFLAGS) -o $@ capi/shmem/front/*.c -L$(@D) -lmpi_abi -pthread

$(BUILD)/lib/libshmem.so: $(BUILD)/lib/libshmem.so.1
	ln -sf $(<F) $@

$(SHMEM_HEADERS): $(BUILD)/%: capi/shmem/%
	@mkdir -p $(@D)
	cp $< $@

# OpenSHMEM's longer tests. The rigs need root.
.PHONY: shmem-exits shmem-hosts shmem-verbs
shmem-exits:
	$(GO) test ./capi -run ShmemEveryWayOut -exit-runs 1000

SHMEM_SUITE = sh -ec 'for n in 1 2 3 8; do $(abspath $(BUILD))/bin/oshrun $(1) -n $$n $(abspath $(BUILD))/shmem-routines; done; \
	for case in computing threads fork; do $(abspath $(BUILD))/bin/oshrun $(1) -n 4 $(abspath $(BUILD))/shmem-process $$case; done'

$(BUILD)/shmem-%: capi/testdata/shmem/%.c all
	$(BUILD)/bin/oshcc -pthread -o $@ $<

shmem-hosts: $(BUILD)/shmem-routines $(BUILD)/shmem-process
	test/rigs/three-hosts $(call SHMEM_SUITE,--oversubscribe)

shmem-verbs: $(BUILD)/shmem-routines $(BUILD)/shmem-process
	RIG_TIMEOUT=$${RIG_TIMEOUT:-3600} test/rigs/rxe-guest $(call SHMEM_SUITE,--mca btl $(SHMEM_VERBS))

SHMEM_VERBS = self,verbs
