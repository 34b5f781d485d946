package table

const (
	outgoing    = "buf data, count, datatype, dest int, tag int, comm"
	incoming    = "buf space, count, datatype, source int, tag int, comm"
	envelope    = "source int, tag int, comm"
	exchange    = "sendbuf data, sendcount count, sendtype datatype, dest int, sendtag int, recvbuf space, recvcount count, recvtype datatype, source int, recvtag int, comm"
	replacement = "buf space, count, datatype, dest int, sendtag int, source int, recvtag int, comm"

	thenRequest = ", request out request"
	thenStatus  = ", status optional status"
)

func pointToPoint() []Function {
	const partitioned = "partitions int, count long-count, datatype, peer int, tag int, comm, info optional info" + thenRequest
	return []Function{
		fn("Send", outgoing, "send(comm.Standard)", Large|Hot),
		fn("Bsend", outgoing, "send(comm.Buffered)", Large|Hot),
		fn("Rsend", outgoing, "send(comm.Standard)", Large|Hot),
		fn("Ssend", outgoing, "send(comm.Synchronous)", Large|Hot),
		fn("Isend", outgoing+thenRequest, "isend(comm.Standard)", Large|Hot),
		fn("Ibsend", outgoing+thenRequest, "isend(comm.Buffered)", Large),
		fn("Irsend", outgoing+thenRequest, "isend(comm.Standard)", Large|Hot),
		fn("Issend", outgoing+thenRequest, "isend(comm.Synchronous)", Large|Hot),
		fn("Send_init", outgoing+thenRequest, "sendInit(comm.Standard)", Large),
		fn("Bsend_init", outgoing+thenRequest, "sendInit(comm.Buffered)", Large),
		fn("Rsend_init", outgoing+thenRequest, "sendInit(comm.Standard)", Large),
		fn("Ssend_init", outgoing+thenRequest, "sendInit(comm.Synchronous)", Large),

		fn("Recv", incoming+thenStatus, "recv", Large|Hot),
		fn("Irecv", incoming+thenRequest, "irecv", Large|Hot),
		fn("Recv_init", incoming+thenRequest, "recvInit", Large),

		fn("Sendrecv", exchange+thenStatus, "sendrecv", Large|Hot),
		fn("Isendrecv", exchange+thenRequest, "isendrecv", Large),
		fn("Sendrecv_replace", replacement+thenStatus, "sendrecvReplace", Large|Hot),
		fn("Isendrecv_replace", replacement+thenRequest, "isendrecvReplace", Large),

		fn("Probe", envelope+thenStatus, "probe", Hot),
		fn("Iprobe", envelope+", flag out flag"+thenStatus, "iprobe", Hot),
		fn("Mprobe", envelope+", message out message"+thenStatus, "mprobe", Hot),
		fn("Improbe", envelope+", flag out flag, message out message"+thenStatus, "improbe", Hot),
		fn("Mrecv", "buf space, count, datatype, message inout message"+thenStatus, "mrecv", Large|Hot),
		fn("Imrecv", "buf space, count, datatype, message inout message"+thenRequest, "imrecv", Large|Hot),

		// Headers differ on whether these two have an int count and a _c form. Both
		// forms take an MPI_Count, which suits binaries built with either.
		fn("Psend_init", "buf data, "+partitioned, "psendInit", Large),
		fn("Precv_init", "buf space, "+partitioned, "precvInit", Large),
		fn("Pready", "partition int, request", "pready", Hot),
		fn("Pready_range", "partition_low int, partition_high int, request", "preadyRange", 0),
		fn("Pready_list", "length int, partitions array int, request", "preadyList", 0),
		fn("Parrived", "request, partition int, flag out flag", "parrived", 0),

		fn("Buffer_attach", "buffer space, size count", "attachBuffer", Large),
		fn("Buffer_detach", "buffer_addr out pointer, size out count", "detachBuffer", Large),
		fn("Buffer_flush", "", "flushBuffer", 0),
		fn("Buffer_iflush", "request out request", "iflushBuffer", 0),
		fn("Comm_attach_buffer", "comm, buffer space, size count", "commAttachBuffer", Large),
		fn("Comm_detach_buffer", "comm, buffer_addr out pointer, size out count", "commDetachBuffer", Large),
		fn("Comm_flush_buffer", "comm", "commFlushBuffer", 0),
		fn("Comm_iflush_buffer", "comm"+thenRequest, "commIflushBuffer", 0),
	}
}

func requests() []Function {
	const (
		one       = "request inout request"
		several   = "count int, requests inout-array request"
		unchanged = "count int, requests array request"
		statuses  = ", statuses optional status"
	)
	return []Function{
		fn("Start", one, "start", Hot),
		fn("Startall", several, "startAll", Hot),
		fn("Cancel", one, "cancel", 0),
		fn("Request_free", one, "requestFree", Hot),

		fn("Grequest_start", "query_fn request-query, free_fn request-free, cancel_fn request-cancel, extra_state opaque"+thenRequest, "grequestStart", 0),
		fn("Grequest_complete", "request", "grequestComplete", 0),

		fn("Wait", one+thenStatus, "wait", Hot),
		fn("Waitall", several+statuses, "waitAll", Hot),
		fn("Waitany", several+", indx inout int"+thenStatus, "waitAny", Hot),
		fn("Waitsome", several+", outcount inout int, indices inout-array int"+statuses, "completeSome(comm.Block)", Hot),
		fn("Test", one+", flag inout flag"+thenStatus, "test", Hot),
		fn("Testall", several+", flag inout flag"+statuses, "completeAll(0)", Hot),
		fn("Testany", several+", indx inout int, flag inout flag"+thenStatus, "completeAny(0)", Hot),
		fn("Testsome", several+", outcount inout int, indices inout-array int"+statuses, "completeSome(0)", Hot),
		fn("Request_get_status", "request, flag inout flag"+thenStatus, "requestGetStatus", 0),
		fn("Request_get_status_all", unchanged+", flag inout flag"+statuses, "completeAll(comm.Keep)", 0),
		fn("Request_get_status_any", unchanged+", indx inout int, flag inout flag"+thenStatus, "completeAny(comm.Keep)", 0),
		fn("Request_get_status_some", unchanged+", outcount inout int, indices inout-array int"+statuses, "completeSome(comm.Keep)", 0),

		fn("Get_count", "status const-status, datatype, count out count", "getCount", Large|Direct),
		fn("Get_elements", "status const-status, datatype, count out count", "getElements", Large|Direct),
		fn("Get_elements_x", "status const-status, datatype, count out long-count", "getElements", Direct),
		fn("Test_cancelled", "status const-status, flag out flag", "testCancelled", Direct),
		fn("Status_get_source", "status const-status, source out int", "statusSource", Direct),
		fn("Status_get_tag", "status const-status, tag out int", "statusTag", Direct),
		fn("Status_get_error", "status const-status, error out int", "statusCode", Direct),
		fn("Status_set_source", "status, source int", "setStatusSource", 0),
		fn("Status_set_tag", "status, tag int", "setStatusTag", 0),
		fn("Status_set_error", "status, error int", "setStatusCode", 0),
		fn("Status_set_cancelled", "status, flag", "setStatusCancelled", 0),
		fn("Status_set_elements", "status, datatype, count", "setStatusElements", Large),
		fn("Status_set_elements_x", "status, datatype, count long-count", "setStatusElements", 0),
	}
}

func collectives() []Function {
	const (
		// A rank that passes MPI_IN_PLACE, or is not the root, may pass any datatype.
		send     = "sendbuf data, sendcount count, sendtype optional datatype, "
		recv     = "recvbuf space, recvcount count, recvtype optional datatype, "
		sendEach = "sendbuf data, sendcounts array count, sdispls array displacement, "
		recvEach = "recvbuf space, recvcounts array count, rdispls array displacement, "
		sendv    = sendEach + "sendtype optional datatype, "
		recvv    = recvEach + "recvtype optional datatype, "
		buffers  = "sendbuf data, recvbuf space, "
		operands = buffers + "count, datatype optional datatype, op optional op, "

		usual = collective | Large | Hot
	)
	return withForms([]Function{
		fn("Barrier", "comm", "barrier", collective|Hot),
		fn("Bcast", "buffer space, count, datatype optional datatype, root int, comm", "bcast", usual),
		fn("Gather", send+recv+"root int, comm", "rooted(comm.Gather)", usual),
		fn("Gatherv", send+recvv+"root int, comm", "gatherv", usual),
		fn("Scatter", send+recv+"root int, comm", "rooted(comm.Scatter)", usual),
		fn("Scatterv", sendv+recv+"root int, comm", "scatterv", usual),
		fn("Allgather", send+recv+"comm", "rootless(comm.Allgather)", usual),
		fn("Allgatherv", send+recvv+"comm", "allgatherv(comm.Allgather)", usual),
		fn("Alltoall", send+recv+"comm", "rootless(comm.Alltoall)", usual),
		fn("Alltoallv", sendv+recvv+"comm", "alltoallv(comm.Alltoall)", usual),
		fn("Alltoallw", sendEach+"sendtypes array datatype, "+recvEach+"recvtypes array datatype, comm", "alltoallw(comm.Alltoall)", usual),
		fn("Reduce", operands+"root int, comm", "reduceTo", usual),
		fn("Allreduce", operands+"comm", "reduction(comm.Allreduce)", usual),
		fn("Scan", operands+"comm", "reduction(comm.Scan)", usual),
		fn("Exscan", operands+"comm", "reduction(comm.Exscan)", usual),
		fn("Reduce_scatter_block", buffers+"recvcount count, datatype, op, comm", "reduction(comm.ReduceScatter)", usual),
		fn("Reduce_scatter", buffers+"recvcounts array count, datatype, op, comm", "reduceScatter", usual),

		fn("Neighbor_allgather", send+recv+"comm", "rootless(comm.NeighborAllgather)", usual),
		fn("Neighbor_allgatherv", send+recvv+"comm", "allgatherv(comm.NeighborAllgather)", usual),
		fn("Neighbor_alltoall", send+recv+"comm", "rootless(comm.NeighborAlltoall)", usual),
		fn("Neighbor_alltoallv", sendv+recvv+"comm", "alltoallv(comm.NeighborAlltoall)", usual),
		fn("Neighbor_alltoallw", "sendbuf data, sendcounts array count, sdispls array aint, sendtypes array datatype, "+
			"recvbuf space, recvcounts array count, rdispls array aint, recvtypes array datatype, comm", "alltoallw(comm.NeighborAlltoall)", usual),

		fn("Reduce_local", "inbuf data, inoutbuf space, count, datatype, op", "reduceLocal", Large|Hot),
		fn("Op_create", "user_fn operator, commute flag, op out op", "opCreate", Large),
		fn("Op_commutative", "op, commute out flag", "opCommutative", Direct),
		fn("Op_free", "op inout op", "opFree", 0),
	})
}
