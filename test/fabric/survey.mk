.PHONY: agreement bench-fabric

# CI runs the first five of these fabrics.
agreement:
	WEFT_REQUIRE_PEERS=1 $(GO) test ./test/fabric -count 1 -v -run CheckAgrees -fabrics 20

bench-fabric: program
	bench/compare-check --weft $(BUILD)
