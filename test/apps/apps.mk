# Ready-built applications, on Weft and on their own MPI. Installing them needs root.
.PHONY: apps apps-quick conformance-fronts
apps: all
	test/apps/install
	test/apps/check --weft $(BUILD) $(APPS)

apps-quick: all
	test/apps/install --quick
	test/apps/check --weft $(BUILD) --quick

# MPICH's C suite, built by Debian's MPICH and Open MPI and run on Weft.
conformance-fronts: all
	test/apps/install
	status=0; for peer in mpich openmpi; do PEER=$$peer $(GO) run ./test/conformance -prefix $(BUILD) -cc $(CURDIR)/test/apps/peer-cc $(CONFORMANCE) || status=1; done; exit $$status
