package table

func datatypes() []Function {
	const (
		derived  = ", oldtype datatype, newtype out datatype"
		extent   = "datatype, lb out bytes, extent out bytes"
		extentX  = "datatype, lb out long-count, extent out long-count"
		integers = "integers inout-array int, addresses inout-array aint, "
	)
	return []Function{
		constructor("Type_contiguous", "count"+derived, "typeContiguous", Large),
		constructor("Type_vector", "count, blocklength count, stride count"+derived, "typeVector", Large),
		constructor("Type_create_hvector", "count, blocklength count, stride bytes"+derived, "typeHvector", Large),
		constructor("Type_indexed", "count, blocklengths array count, displacements array count"+derived, "typeIndexed", Large),
		constructor("Type_create_hindexed", "count, blocklengths array count, displacements array bytes"+derived, "typeHindexed", Large),
		constructor("Type_create_indexed_block", "count, blocklength count, displacements array count"+derived, "typeIndexedBlock", Large),
		constructor("Type_create_hindexed_block", "count, blocklength count, displacements array bytes"+derived, "typeHindexedBlock", Large),
		constructor("Type_create_struct", "count, blocklengths array count, displacements array bytes, types array datatype, newtype out datatype", "typeStruct", Large),
		constructor("Type_create_subarray", "ndims int, sizes array count, subsizes array count, starts array count, order int"+derived, "typeSubarray", Large),
		constructor("Type_create_darray", "size int, rank int, ndims int, gsizes array count, distribs array int, dargs array int, psizes array int, order int"+derived, "typeDarray", Large),
		constructor("Type_create_resized", "oldtype datatype, lb bytes, extent bytes, newtype out datatype", "typeResized", Large),
		fn("Type_create_f90_integer", "r int, newtype out datatype", "typeF90Integer", 0),
		fn("Type_create_f90_real", "p int, r int, newtype out datatype", "typeF90Real", 0),
		fn("Type_create_f90_complex", "p int, r int, newtype out datatype", "typeF90Complex", 0),
		fn("Type_match_size", "typeclass int, size int, datatype out datatype", "typeMatchSize", 0),
		fn("Type_get_value_index", "value_type datatype, index_type datatype, pair_type out datatype", "typeValueIndex", 0),
		constructor("Type_dup", "oldtype datatype, newtype out datatype", "typeDup", 0),
		fn("Type_commit", "datatype inout datatype", "typeCommit", Hot|KeepsNoType),
		fn("Type_free", "datatype inout datatype", "typeFree", Hot|KeepsNoType),

		fn("Type_size", "datatype, size out count", "typeSize", Large|Direct).fromFact(1),
		fn("Type_size_x", "datatype, size out long-count", "typeSize", Direct),
		fn("Type_get_extent", extent, "typeExtent", Large|Direct).fromFact(2),
		fn("Type_get_extent_x", extentX, "typeExtent", Direct),
		fn("Type_get_true_extent", extent, "typeTrueExtent", Large|Direct),
		fn("Type_get_true_extent_x", extentX, "typeTrueExtent", Direct),
		fn("Type_get_name", "datatype nullable datatype, type_name chars, resultlen out int", "typeName", 0),
		fn("Type_set_name", "datatype, type_name string", "setTypeName", 0),
		// These two _c forms have more parameters than the originals.
		fn("Type_get_envelope", "datatype, num_integers out count, num_addresses out count, num_datatypes out count, combiner out int", "typeEnvelope", Direct),
		fn("Type_get_envelope_c", "datatype, num_integers out long-count, num_addresses out long-count, num_large_counts out long-count, num_datatypes out long-count, combiner out int", "typeEnvelopeLarge", Direct),
		fn("Type_get_contents", "datatype, max_integers count, max_addresses count, max_datatypes count, "+integers+"datatypes inout-array datatype", "typeContents", 0),
		fn("Type_get_contents_c", "datatype, max_integers long-count, max_addresses long-count, max_large_counts long-count, max_datatypes long-count, "+integers+"large_counts inout-array long-count, datatypes inout-array datatype", "typeContentsLarge", 0),

		fn("Pack", "inbuf data, incount count, datatype, outbuf space, outsize count, position inout count, comm", "pack", Large|Direct),
		fn("Unpack", "inbuf data, insize count, position inout count, outbuf space, outcount count, datatype, comm", "unpack", Large|Direct),
		fn("Pack_size", "incount count, datatype, comm, size out count", "packSize", Large|Direct),
		fn("Pack_external", "datarep string, inbuf data, incount count, datatype, outbuf space, outsize bytes, position inout bytes", "packExternal", Large),
		fn("Unpack_external", "datarep string, inbuf data, insize bytes, position inout bytes, outbuf space, outcount count, datatype", "unpackExternal", Large),
		fn("Pack_external_size", "datarep string, incount count, datatype, size out bytes", "packExternalSize", Large),

		fn("Get_address", "location data, address out aint", "get_address", Local),
		fn("Aint_add", "base aint, disp aint", "add_addresses", Local).returning("MPI_Aint"),
		fn("Aint_diff", "addr1 aint, addr2 aint", "subtract_addresses", Local).returning("MPI_Aint"),
	}
}

func communicators() []Function {
	const (
		two      = "group1 group, group2 group"
		newGroup = ", newgroup out group"
		newComm  = ", newcomm out comm"
	)
	return []Function{
		fn("Group_size", "group, size out int", "groupSize", Direct).fromFact(2),
		fn("Group_rank", "group, rank out int", "groupRank", Direct).fromFact(1),
		fn("Group_translate_ranks", "group1 group, n int, ranks1 array int, group2 group, ranks2 inout-array int", "groupTranslate", Direct),
		fn("Group_compare", two+", result out int", "groupCompare", Direct),
		fn("Group_union", two+newGroup, "groupUnion", 0),
		fn("Group_intersection", two+newGroup, "groupIntersection", 0),
		fn("Group_difference", two+newGroup, "groupDifference", 0),
		fn("Group_incl", "group, n int, ranks array int"+newGroup, "groupOfRanks(including)", 0),
		fn("Group_excl", "group, n int, ranks array int"+newGroup, "groupOfRanks(excluding)", 0),
		fn("Group_range_incl", "group, n int, ranges"+newGroup, "groupOfRanges(including)", 0),
		fn("Group_range_excl", "group, n int, ranges"+newGroup, "groupOfRanges(excluding)", 0),
		fn("Group_free", "group inout group", "groupFree", Hot),

		fn("Comm_rank", "comm, rank out int", "commRank", Direct).fromFact(1),
		fn("Comm_size", "comm, size out int", "commSize", Direct).fromFact(2),
		fn("Comm_group", "comm, group out group", "commGroup", Hot),
		fn("Comm_compare", "comm1 comm, comm2 comm, result out int", "commCompare", Direct),
		fn("Comm_dup", "comm"+newComm, "commDup", 0),
		fn("Comm_dup_with_info", "comm, info optional info"+newComm, "commDupWithInfo", 0),
		fn("Comm_idup", "comm"+newComm+thenRequest, "commIdup", 0),
		fn("Comm_idup_with_info", "comm, info optional info"+newComm+thenRequest, "commIdupWithInfo", 0),
		fn("Comm_create", "comm, group"+newComm, "commCreate", 0),
		fn("Comm_create_group", "comm, group, tag int"+newComm, "commCreateGroup", 0),
		fn("Comm_create_from_group", "group, stringtag string, info optional info, errhandler"+newComm, "commFromGroup", 0),
		fn("Comm_split", "comm, color int, key int"+newComm, "commSplit", 0),
		fn("Comm_split_type", "comm, split_type int, key int, info optional info"+newComm, "commSplitType", 0),
		fn("Comm_free", "comm inout comm", "commFree", 0),
		fn("Comm_get_info", "comm, info_used out info", "commInfo", 0),
		fn("Comm_set_info", "comm, info optional info", "setCommInfo", 0),
		fn("Comm_get_name", "comm nullable comm, comm_name chars, resultlen out int", "commName", 0),
		fn("Comm_set_name", "comm, comm_name string", "setCommName", 0),

		fn("Comm_test_inter", "comm, flag out flag", "commIsInter", Direct).fromFact(3),
		fn("Comm_remote_size", "comm, size out int", "commRemoteSize", Direct),
		fn("Comm_remote_group", "comm, group out group", "commRemoteGroup", 0),
		fn("Intercomm_create", "local_comm comm, local_leader int, peer_comm optional comm, remote_leader int, tag int"+newComm, "intercommCreate", 0),
		fn("Intercomm_create_from_groups", "local_group group, local_leader int, remote_group optional group, remote_leader int, stringtag string, info optional info, errhandler"+newComm, "intercommFromGroups", 0),
		fn("Intercomm_merge", "intercomm comm, high flag"+newComm, "intercommMerge", 0),
	}
}

func attributes() []Function {
	const (
		newKey = ", keyval out int, extra_state opaque"
		set    = ", keyval int, attribute_val opaque"
		get    = ", keyval int, attribute_val pointer, flag out flag"
	)
	return []Function{
		fn("Comm_create_keyval", "copy_fn comm-copy, delete_fn comm-delete"+newKey, "keyvalCreate(onComms)", 0),
		fn("Comm_free_keyval", "keyval inout int", "keyvalFree(onComms)", 0),
		fn("Comm_set_attr", "comm"+set, "setAttr(onComms)", Hot),
		fn("Comm_get_attr", "comm"+get, "commAttr", Hot),
		fn("Comm_delete_attr", "comm, keyval int", "deleteAttr(onComms)", 0),

		fn("Type_create_keyval", "copy_fn type-copy, delete_fn type-delete"+newKey, "keyvalCreate(onTypes)", 0),
		fn("Type_free_keyval", "keyval inout int", "keyvalFree(onTypes)", 0),
		fn("Type_set_attr", "datatype"+set, "setAttr(onTypes)", 0),
		fn("Type_get_attr", "datatype"+get, "getAttr(onTypes)", Hot),
		fn("Type_delete_attr", "datatype, keyval int", "deleteAttr(onTypes)", 0),

		fn("Keyval_create", "copy_fn old-copy, delete_fn old-delete"+newKey, "keyvalCreate(onComms)", 0),
		fn("Keyval_free", "keyval inout int", "keyvalFree(onComms)", 0),
		fn("Attr_put", "comm"+set, "setAttr(onComms)", 0),
		fn("Attr_get", "comm"+get, "commAttr", Hot),
		fn("Attr_delete", "comm, keyval int", "deleteAttr(onComms)", 0),
	}
}

func infos() []Function {
	return []Function{
		fn("Info_create", "info out info", "infoCreate", Anytime),
		fn("Info_create_env", "argc int, argv args, info out info", "infoCreateEnv", Anytime),
		fn("Info_dup", "info, newinfo out info", "infoDup", Anytime),
		fn("Info_free", "info inout info", "infoFree", Anytime),
		fn("Info_set", "info, key string, value string", "infoSet", Anytime),
		fn("Info_delete", "info, key string", "infoDelete", Anytime),
		fn("Info_get_string", "info, key string, buflen inout int, value chars, flag out flag", "infoGetString", Anytime),
		fn("Info_get_nkeys", "info, nkeys out int", "infoKeyCount", Anytime),
		fn("Info_get_nthkey", "info, n int, key chars", "infoKey", Anytime),
		fn("Info_get", "info, key string, valuelen int, value chars, flag out flag", "infoGet", Anytime),
		fn("Info_get_valuelen", "info, key string, valuelen inout int, flag out flag", "infoValueLength", Anytime),
	}
}
