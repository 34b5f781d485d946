package main

import "slices"

type benchmark struct {
	name  string
	setup func(*job)
	step  func(j *job, i int)
	ops   int  // in a step
	pair  bool // only ranks 0 and 1 take part
	sizes []int
}

var suites = map[string][]benchmark{"core": core, "breadth": breadth, "windows": windows}

var core = []benchmark{
	{"pingpong", nil, pingpong, 2, true, []int{8, 1 << 10, 16 << 10, 256 << 10, 4 << 20}},
	{"pingpong-untouched", nil, pingpongUntouched, 2, true, []int{16 << 10, 256 << 10, 4 << 20}},
	{"after-compute", nil, afterCompute, 1, true, []int{8}},
	{"msgrate", nil, messageRate, rateWindow, true, []int{8}},
	{"bandwidth", nil, bandwidth, bandwidthWindow, true, []int{1 << 20}},
	{"match", nil, match, depth, true, []int{8}},
	{"vector", nil, vector, 2, true, []int{64 << 10}},
	{"struct", particleSetup, structs, 2, true, []int{4096 * particleBytes}},
	{"halo", nil, halo, 2, true, []int{edge * edge * 8}},
	{"barrier", nil, barrier, 1, false, []int{0}},
	{"allreduce", nil, allreduce, 1, false, []int{8, 64 << 10, 8 << 20}},
	{"bcast", nil, bcast, 1, false, []int{8, 1 << 20}},
	{"allgather", nil, allgather, 1, false, []int{8, 64 << 10}},
	{"alltoall", nil, alltoall, 1, false, []int{8, 64 << 10}},
	{"gatherv", particleSetup, gatherv, 1, false, []int{1024 * particleBytes}},
	{"dup", nil, dup, 1, false, []int{0}},
	{"split", nil, split, 1, false, []int{0}},
	{"put", windowSetup, putFlush, 1, true, []int{8}},
	{"fetchop", windowSetup, fetchOp, 1, true, []int{8}},
}

var (
	small        = []int{8}
	twoSizes     = []int{8, 100000}
	blockSizes   = []int{8, 3000, 100000}
	smallToLarge = []int{8, 3000, 100000, 3000000}
)

// Go has no calls like those of C's testall, waitsome, pack, queries and the w forms.
var breadth = []benchmark{
	{"pingpong", nil, pingpong, 2, true, []int{40, 48, 200, 1024, 1032, 3000, 16384, 16392, 50000, 65536, 65544, 1000000, 20000000}},
	{"huge", hugeSetup, pingpong, 2, true, []int{100000000, 256 << 20}},
	{"synchronous", nil, bounceBy(bySynchronous, byRecv), 2, true, []int{8, 50000}},
	{"buffered", nil, bounceBy(byBuffered, byRecv), 2, true, twoSizes},
	{"persistent", persistentSetup, bounceBy(byStartSend, byStartRecv), 2, true, twoSizes},
	{"partitioned", partitionedSetup, bounceBy(byPartitions, byArriving), 2, true, []int{64, 800000}},
	{"wildcards", nil, bounceBy(bySend, byWildcards), 2, true, small},
	{"probe", nil, bounceBy(bySend, byProbe), 2, true, []int{8, 50000}},
	{"iprobe", nil, bounceBy(bySend, byIprobe), 2, true, small},
	{"mprobe", nil, bounceBy(bySend, byMprobe), 2, true, small},
	{"test", nil, bounceBy(bySend, byTest), 2, true, small},
	{"waitany", nil, waitAny, many, true, small},
	{"unexpected", nil, unexpected, depth, true, small},
	{"unexpected-any", nil, unexpectedAny, depth, true, small},
	{"match-any", nil, matchAny, depth, true, small},
	{"exchange", nil, exchange, 1, true, smallToLarge},
	{"exchange-overlap", nil, exchangeOverlap, 1, true, []int{1000000}},
	{"indexed", indexedSetup, indexed, 2, true, []int{600, 600000}},
	{"nested", nil, nested, 2, true, []int{600, 600000}},
	{"commit", nil, commit, 1, true, []int{80, 60000}},
	{"threads", nil, converse(2), exchanges, true, small},
	{"threads-8", nil, converse(8), exchanges, true, small},

	{"ring", nil, ring, 1, false, smallToLarge},
	{"barrier", nil, barrier, 1, false, []int{0}},
	{"bcast", nil, bcast, 1, false, smallToLarge},
	{"allreduce", nil, allreduce, 1, false, []int{8, 200, 3000, 20000, 300000}},
	{"in-place", sumSetup, inPlace, 1, false, smallToLarge},
	{"operator", operatorSetup, inPlace, 1, false, twoSizes},
	{"maxloc", nil, maxLoc, 1, false, []int{16, 16000}},
	{"reduce", nil, reduce, 1, false, smallToLarge},
	{"scan", nil, scan, 1, false, twoSizes},
	{"exscan", nil, exscan, 1, false, twoSizes},
	{"reduce-scatter", blocksSetup, reduceScatter, 1, false, blockSizes},
	{"gather", blocksSetup, gather, 1, false, blockSizes},
	{"gatherv", blocksSetup, gathervBlocks, 1, false, twoSizes},
	{"scatter", blocksSetup, scatter, 1, false, blockSizes},
	{"scatterv", blocksSetup, scatterv, 1, false, twoSizes},
	{"allgather", nil, allgather, 1, false, blockSizes},
	{"allgatherv", blocksSetup, allgatherv, 1, false, blockSizes},
	{"alltoall", nil, alltoall, 1, false, []int{8, 200, 3000, 100000}},
	{"alltoallv", blocksSetup, alltoallv, 1, false, blockSizes},
	{"neighbor-allgather", gridSetup, neighborAllgather, 1, false, twoSizes},
	{"neighbor-alltoallv", gridSetup, neighborAlltoallv, 1, false, twoSizes},
	{"ibarrier", nil, ibarrier, 1, false, []int{0}},
	{"ibcast", nil, ibcast, 1, false, twoSizes},
	{"iallreduce", nil, iallreduce, 1, false, twoSizes},
	{"iallreduce-overlap", nil, iallreduceOverlap, 1, false, []int{1000000}},
	{"ialltoall", blocksSetup, ialltoall, 1, false, twoSizes},
	{"allreduce-init", allreduceInitSetup, allreduceInit, 1, false, twoSizes},
	{"alltoall-init", alltoallInitSetup, alltoallInit, 1, false, twoSizes},
	{"dup", nil, dup, 1, false, []int{0}},
	{"split", nil, split, 1, false, []int{0}},
	{"cart-create", nil, cartCreate, 1, false, []int{0}},
}

var windows = slices.Concat(
	onBothWindows("put", true, putBlock, 1, 8, 1000, 64<<10, 4<<20),
	onBothWindows("get", true, getBlock, 1, 8, 20000, 4<<20),
	onBothWindows("rget", true, getRequest, 1, 8),
	onBothWindows("strided", true, putStrided, 1, 64<<10),
	onBothWindows("acc", true, accumulate, 1, 8, 200, 64<<10, 3000000),
	onIntegerWindows("acc-int", accumulateIntegers, 4000),
	onBothWindows("acc-strided", true, accumulateStrided, 1, 20000),
	onBothWindows("replace", true, replace, 1, 20000),
	onBothWindows("getacc", true, getAccumulate, 1, 8, 20000),
	onIntegerWindows("cas", compareSwap, 8),
	onBothWindows("busy", true, putToBusy, rateWindow, 8),
	onBothWindows("lock", false, lockPut, 1, 8),
	onBothWindows("lockall", false, lockAllGet, 1, 8),
	forAllRanks(onIntegerWindows("counter", counter, 8)),
	forAllRanks(onBothWindows("fence", false, fence, 1, 8, 64<<10)),
	forAllRanks(onBothWindows("pscw", false, postStart, 1, 8)),
	[]benchmark{{"life", nil, life(false), 1, false, []int{4000}}, {"life-own", nil, life(true), 1, false, []int{4000}}},
	onBothWindows("putrate", true, putMany, rateWindow, 8)[:1],
)
