.PHONY: agreement bench-fabric bench-sm bench-sa bench-takeover bench-tools bench-routing

# CI runs the first five of these fabrics.
agreement:
	WEFT_REQUIRE_PEERS=1 $(GO) test ./test/fabric -count 1 -v -run CheckAgrees -fabrics 20

# These need the peers of bench/install-peers, and a quiet machine.
bench-fabric:
	$(MAKE) -j1 --keep-going bench-sm bench-sa bench-takeover bench-tools bench-routing

NETS = $(abspath $(BUILD))/fabrics
FTREE = --weft $(BUILD) --opensm="-R ftree -a $(NETS)/$(1).roots"

$(NETS)/648.net: SHAPE = ft2
$(NETS)/3456.net: SHAPE = ft3 --radix 24
$(NETS)/11664.net: SHAPE = ft3
$(NETS)/%.net: bench/topogen
	mkdir -p $(NETS)
	bench/topogen $(SHAPE) --roots $(NETS)/$*.roots >$@.new && mv $@.new $@

bench-sm: program $(NETS)/3456.net $(NETS)/11664.net
	bench/compare-sm $(NETS)/3456.net $(call FTREE,3456) --cut '"S1"[13]' --lose spine=S719 leaf=S100 host=H2000 --sweep
	bench/compare-sm $(NETS)/11664.net $(call FTREE,11664) --cut '"S1"[19]' --lose spine=S1619 leaf=S300 host=H5000 --sweep

bench-sa: program $(NETS)/648.net $(NETS)/3456.net
	bench/compare-sa $(NETS)/3456.net $(call FTREE,3456) --sim ibsim
	bench/compare-sa $(NETS)/648.net --weft $(BUILD)

bench-takeover: program $(NETS)/648.net
	bench/compare-takeover $(NETS)/648.net --weft $(BUILD)

bench-tools: program
	bench/compare-check --weft $(BUILD)
	bench/time-report $(BUILD)/bin/weft

bench-routing:
	$(GO) test ./internal/ib/plan/route -timeout 30m -run '^$$' -bench .
