# Ready-built applications, on Weft and on their own MPI. Installing them needs root.
.PHONY: apps apps-quick apps-hosts conformance-fronts
apps: all
	test/apps/install
	test/apps/check --weft $(BUILD) $(APPS)

apps-quick: all
	test/apps/install --quick
	test/apps/check --weft $(BUILD) --quick

apps-hosts: all
	test/apps/install
	test/rigs/three-hosts test/apps/check --weft $(BUILD) --alone --run '^(?!ScaLAPACK [a-z])' $(APPS)

# MPICH's suite, built by Debian's MPICH and Open MPI and run on Weft.
conformance-fronts: all
	test/apps/install
	status=0; for peer in mpich openmpi; do PEER=$$peer $(GO) run ./test/conformance -prefix $(BUILD) -foreign -cc $(CURDIR)/test/apps/peer-cc -fc /usr/bin/mpifort.$$peer $(CONFORMANCE) || status=1; done; exit $$status
