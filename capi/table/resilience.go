package table

// resilience is ULFM, under the names that Open MPI and MPICH give it.
func resilience() []Function {
	return all(Extension, []Function{
		fn("Comm_revoke", "comm", "commRevoke", 0),
		fn("Comm_is_revoked", "comm, flag out flag", "commIsRevoked", 0),
		fn("Comm_shrink", "comm, newcomm out comm", "commShrink", 0),
		fn("Comm_agree", "comm, flag inout int", "commAgree", 0),
		fn("Comm_iagree", "comm, flag inout int, request out request", "commIagree", 0),
		fn("Comm_get_failed", "comm, failedgrp out group", "commGetFailed", 0),
		fn("Comm_ack_failed", "comm, num_to_ack int, num_acked out int", "commAckFailed", 0),
		fn("Comm_failure_ack", "comm", "commFailureAck", 0),
		fn("Comm_failure_get_acked", "comm, failedgrp out group", "commGetAcked", 0),
	})
}

func exactSums() []Function {
	return all(Extension, []Function{
		fn("Exact_sum", "values data, count long-count, datatype, sum space, comm", "exactSum", 0),
	})
}
