# Weft's messaging beside its peers. Run nothing else meanwhile. The first run needs root, to
# install them. Each part adds its figures to $(RESULTS), and can be made again alone.
RESULTS ?= $(BUILD)/bench/results.tsv
ROUNDS ?= 3
COMPARED = --weft $(BUILD) --results $(RESULTS)
COMPARE_MPI = bench/compare-mpi $(COMPARED) --rounds $(ROUNDS)
BENCH_PARTS = $(addprefix bench-,core crowded startup tcp windows shmem fortran breadth threads ranks local files profile)

.PHONY: bench bench-messaging bench-quick bench-publish $(BENCH_PARTS)

bench: bench-messaging
	$(MAKE) bench-fabric

bench-messaging: all
	rm -f $(RESULTS)
	$(MAKE) -j1 --keep-going --assume-old=all $(BENCH_PARTS); status=$$?; bench/report $(RESULTS) && exit $$status

bench-quick:
	$(MAKE) bench-messaging ROUNDS=1

# Writes the manual's tables and chart.
bench-publish:
	bench/report $(RESULTS) --publish

$(BENCH_PARTS): all

bench-core:
	$(COMPARE_MPI) --faces all --floors

bench-crowded:
	$(COMPARE_MPI) --faces all --floors --ranks 8

bench-startup:
	bench/compare-startup $(COMPARED) --rounds $(ROUNDS)

bench-tcp:
	$(COMPARE_MPI) --faces c,go --tcp --seconds 0.05

bench-windows:
	$(COMPARE_MPI) --faces all --windows --seconds 0.03

bench-shmem:
	$(COMPARE_MPI) --faces c,go --shmem

bench-fortran:
	bench/compare-fortran $(COMPARED) --rounds $(ROUNDS)

bench-breadth:
	$(COMPARE_MPI) --faces all --breadth --seconds 0.02

bench-threads:
	$(COMPARE_MPI) --faces all --breadth threads threads-8

# More ranks need longer, until each has been the root and all have touched their pages.
AMONG = $(COMPARE_MPI) --faces c,go --breadth --ranks
bench-ranks:
	$(AMONG) 3 --seconds 0.02
	$(AMONG) 5 --seconds 0.02
	$(AMONG) 16 --seconds 0.03
	$(AMONG) 64 --seconds 0.1

bench-local:
	$(COMPARE_MPI) --faces all --local --seconds 0.005 --without ompi5-ucx --without ompi5-sm

bench-files:
	bench/compare-io $(COMPARED) --rounds $(ROUNDS) --dir $(BUILD)

bench-profile:
	bench/profile-overhead --weft $(BUILD) --runs $(ROUNDS)
