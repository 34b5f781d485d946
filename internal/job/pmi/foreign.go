package pmi

import (
	"fmt"
	"os"
	"strconv"
)

// joinForeign returns a job of one, unless the user meant this to be one rank of many.
func joinForeign() (*Client, error) {
	for _, name := range []string{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"} {
		if size, _ := strconv.Atoi(os.Getenv(name)); size > 1 {
			return nil, fmt.Errorf("another launcher started this as one of %d processes, which cannot find each other; "+
				"use `weft run` or Weft's mpirun, or unset %s to run alone", size, name)
		}
	}
	return Alone(), nil
}
