package table

func topologies() []Function {
	const (
		grid    = "comm, ndims int, dims array int, periods array int"
		graph   = "comm, nnodes int, indx array int, edges array int"
		created = ", reorder flag, newcomm out comm"
	)
	return []Function{
		fn("Topo_test", "comm, status out int", "topoTest", Direct),
		fn("Dims_create", "nnodes int, ndims int, dims inout-array int", "dimsCreate", 0),

		fn("Cart_create", grid+created, "cartCreate", 0),
		fn("Cart_map", grid+", newrank out int", "cartMap", 0),
		fn("Cart_sub", "comm, remain_dims array int, newcomm out comm", "cartSub", 0),
		fn("Cartdim_get", "comm, ndims out int", "cartDimensions", Direct),
		fn("Cart_get", "comm, maxdims int, dims inout-array int, periods inout-array int, coords inout-array int", "cartGet", Direct),
		fn("Cart_coords", "comm, rank int, maxdims int, coords inout-array int", "cartCoords", Direct),
		fn("Cart_rank", "comm, coords array int, rank out int", "cartRank", Direct),
		fn("Cart_shift", "comm, direction int, disp int, rank_source out int, rank_dest out int", "cartShift", Direct),

		fn("Graph_create", graph+created, "graphCreate", 0),
		fn("Graph_map", graph+", newrank out int", "graphMap", 0),
		fn("Graphdims_get", "comm, nnodes out int, nedges out int", "graphSizes", 0),
		fn("Graph_get", "comm, maxindex int, maxedges int, indx inout-array int, edges inout-array int", "graphGet", 0),
		fn("Graph_neighbors_count", "comm, rank int, nneighbors out int", "graphDegree", 0),
		fn("Graph_neighbors", "comm, rank int, maxneighbors int, neighbors inout-array int", "graphNeighbors", 0),

		fn("Dist_graph_create", "comm, n int, sources array int, degrees array int, destinations array int, weights array weights, info optional info"+created, "distGraphCreate", 0),
		fn("Dist_graph_create_adjacent", "comm, indegree int, sources array int, sourceweights array weights, "+
			"outdegree int, destinations array int, destweights array weights, info optional info"+created, "distGraphAdjacent", 0),
		fn("Dist_graph_neighbors_count", "comm, indegree out int, outdegree out int, weighted out flag", "distGraphDegrees", Direct),
		fn("Dist_graph_neighbors", "comm, maxindegree int, sources inout-array int, sourceweights inout-array weight-space, "+
			"maxoutdegree int, destinations inout-array int, destweights inout-array weight-space", "distGraphNeighbors", 0),
	}
}
