package face

import (
	"strings"

	"github.com/weft/weft/capi/trampoline"
)

// Under a profile, one-sided calls have twins that count their traffic. They serve accesses
// of one scalar type, and leave the rest to the full path, which counts too.

// servingTwins returns the twins, with or without a profile.
func servingTwins() [hotEntries]uintptr {
	all := twins()
	for i := 0; i < hotEntries && timesheet != nil; i++ {
		switch strings.TrimSuffix(entries[i].name, "_c") {
		case "MPI_Put":
			all[i] = trampoline.Code(meteredPut)
		case "MPI_Get":
			all[i] = trampoline.Code(meteredGet)
		case "MPI_Accumulate":
			all[i] = trampoline.Code(meteredAccumulate)
		case "MPI_Fetch_and_op":
			all[i] = trampoline.Code(meteredFetchAndOp)
		case "MPI_Compare_and_swap":
			all[i] = trampoline.Code(meteredCompareAndSwap)
		case "MPI_Get_accumulate", "MPI_Rput", "MPI_Rget", "MPI_Raccumulate", "MPI_Rget_accumulate":
			all[i] = trampoline.Code(tryNothing)
		}
	}
	return all
}

// counted counts an access if its twin has finished. Hot, like all below.
func counted(answer token, win handle, rank int, bytes int64, out, back bool) token {
	if answer == finished && rank >= 0 {
		windows.get(win).Count(rank, uint64(bytes), out, back)
	}
	return answer
}

func sizeIfScalar(h handle) int64 {
	if !h.predefined() {
		return 0
	}
	return int64(scalars[h].size)
}

func meteredPut(w *wordsPut) token {
	if !w.uniform() {
		return declined
	}
	return counted(tryPut(w), w.win, w.target_rank, w.bytes(), true, false)
}

func meteredGet(w *wordsGet) token {
	if !(*wordsPut)(w).uniform() {
		return declined
	}
	return counted(tryGet(w), w.win, w.target_rank, (*wordsPut)(w).bytes(), false, true)
}

func meteredAccumulate(w *wordsAccumulate) token {
	size := sizeIfScalar(w.origin_datatype)
	if size == 0 {
		return declined
	}
	return counted(tryAccumulate(w), w.win, w.target_rank, w.origin_count*size, true, false)
}

func meteredFetchAndOp(w *wordsFetchAndOp) token {
	size := sizeIfScalar(w.datatype)
	if size == 0 {
		return declined
	}
	return counted(tryFetchAndOp(w), w.win, w.target_rank, size, w.op != MPI_NO_OP, true)
}

func meteredCompareAndSwap(w *wordsCompareAndSwap) token {
	size := sizeIfScalar(w.datatype)
	if size == 0 {
		return declined
	}
	return counted(tryCompareAndSwap(w), w.win, w.target_rank, size, true, true)
}
