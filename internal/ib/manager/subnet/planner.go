package subnet

import (
	"fmt"

	"github.com/weft/weft/internal/ib/judge/verify"
	"github.com/weft/weft/internal/ib/plan/route"
	"github.com/weft/weft/internal/ib/topo"
)

// Job is the slow part of a sweep: routing, verifying and ordering the writes.
// It shares nothing that the manager touches meanwhile, so it may run on any
// goroutine, and the same job always has the same outcome.
type Job struct {
	route.Request
	Whole     *topo.Fabric // with the drained links, which routes may use until they have moved
	FromLanes *topo.Lanes
	From      *topo.Tables // what the switches will hold when the writes begin; nil if nothing
	Verifier  *verify.Verifier
}

// Outcome is the result of a Job. A plan that fails verification is withheld.
type Outcome struct {
	Plan      *route.Plan
	Schedule  *verify.Schedule
	Err       error
	Abandoned error // why the old routes could not be kept
}

// Run does the job. If the routes that it was to keep lead to no sound plan, it
// routes afresh.
func (j *Job) Run() *Outcome {
	outcome := j.try(j.Request)
	if outcome.Err == nil || j.Last == nil && j.Found == nil {
		return outcome
	}
	afresh := j.Request
	afresh.Last, afresh.Found = nil, nil
	second := j.try(afresh)
	second.Abandoned = outcome.Err
	return second
}

func (j *Job) try(request route.Request) *Outcome {
	plan, err := route.Compute(request)
	if err != nil {
		return &Outcome{Err: err}
	}
	schedule, err := j.Verifier.Change(j.Whole, j.LIDs, topo.Routing{Tables: j.From, Lanes: j.FromLanes}, plan.Routing)
	if err != nil {
		return &Outcome{Err: fmt.Errorf("the routes of engine %s failed verification: %w", plan.Engine, err)}
	}
	return &Outcome{Plan: plan, Schedule: schedule}
}
