package verbs

// The structures of <infiniband/verbs.h>, as far as they are used. A test holds each
// tagged field against the installed header.

type ibvContext struct {
	_           [96]byte
	pollCQ      uintptr `c:"ops.poll_cq"`
	reqNotifyCQ uintptr `c:"ops.req_notify_cq"`
	_           [56]byte
	postSRQRecv uintptr `c:"ops.post_srq_recv"`
	_           [32]byte
	postSend    uintptr `c:"ops.post_send"`
	_           [112]byte
}

type ibvDeviceAttr struct {
	_            [144]byte
	maxReads     int32 `c:"max_qp_rd_atom"`
	_            [8]byte
	maxInitReads int32 `c:"max_qp_init_rd_atom"`
	_            [4]byte
	atomics      int32 `c:"atomic_cap"`
	_            [59]byte
	ports        uint8 `c:"phys_port_cnt"`
	_            [4]byte
}

// portAttrGrowth is room for the fields that later releases add to it.
const portAttrGrowth = 32

type ibvPortAttr struct {
	state     int32 `c:"state"`
	_         int32
	mtu       int32 `c:"active_mtu"`
	gids      int32 `c:"gid_tbl_len"`
	_         uint32
	maxSize   uint32 `c:"max_msg_sz"`
	_         [2]uint32
	pkeys     uint16 `c:"pkey_tbl_len"`
	lid       uint16 `c:"lid"`
	_         [7]byte
	width     uint8 `c:"active_width"`
	speed     uint8 `c:"active_speed"`
	_         uint8
	linkLayer uint8 `c:"link_layer"`
	_         [5]byte
}

type ibvGIDEntry struct {
	gid  [16]byte `c:"gid"`
	_    [2]uint32
	kind uint32 `c:"gid_type"`
	_    uint32
}

type ibvCompChannel struct {
	_  uintptr
	fd int32 `c:"fd"`
	_  int32
}

type ibvSRQInitAttr struct {
	_      uintptr
	maxWR  uint32 `c:"attr.max_wr"`
	maxSGE uint32 `c:"attr.max_sge"`
	_      [2]uint32
}

type ibvQP struct {
	_      [52]byte
	number uint32 `c:"qp_num"`
	_      [104]byte
}

type ibvQPInitAttr struct {
	_         uintptr
	sendCQ    uintptr `c:"send_cq"`
	recvCQ    uintptr `c:"recv_cq"`
	srq       uintptr `c:"srq"`
	sendWR    uint32  `c:"cap.max_send_wr"`
	_         uint32
	sendSGE   uint32 `c:"cap.max_send_sge"`
	_         uint32
	inline    uint32 `c:"cap.max_inline_data"`
	kind      int32  `c:"qp_type"`
	signalAll int32  `c:"sq_sig_all"`
}

type ibvQPAttr struct {
	state        int32 `c:"qp_state"`
	_            int32
	mtu          int32 `c:"path_mtu"`
	_            [2]int32
	receivePSN   uint32 `c:"rq_psn"`
	sendPSN      uint32 `c:"sq_psn"`
	remote       uint32 `c:"dest_qp_num"`
	access       uint32 `c:"qp_access_flags"`
	_            [20]byte
	gid          [16]byte `c:"ah_attr.grh.dgid"`
	_            uint32
	gidIndex     uint8 `c:"ah_attr.grh.sgid_index"`
	hopLimit     uint8 `c:"ah_attr.grh.hop_limit"`
	trafficClass uint8 `c:"ah_attr.grh.traffic_class"`
	_            uint8
	lid          uint16 `c:"ah_attr.dlid"`
	serviceLevel uint8  `c:"ah_attr.sl"`
	_            [2]byte
	global       uint8 `c:"ah_attr.is_global"`
	pathPort     uint8 `c:"ah_attr.port_num"`
	_            [33]byte
	pkeyIndex    uint16 `c:"pkey_index"`
	_            [4]byte
	reads        uint8 `c:"max_rd_atomic"`
	servedReads  uint8 `c:"max_dest_rd_atomic"`
	rnrTimer     uint8 `c:"min_rnr_timer"`
	port         uint8 `c:"port_num"`
	timeout      uint8 `c:"timeout"`
	retries      uint8 `c:"retry_cnt"`
	rnrRetries   uint8 `c:"rnr_retry"`
	_            [11]byte
}

type ibvMR struct {
	_    [36]byte
	lkey uint32 `c:"lkey"`
	rkey uint32 `c:"rkey"`
	_    uint32
}

type ibvSGE struct {
	addr   uintptr `c:"addr"`
	length uint32  `c:"length"`
	lkey   uint32  `c:"lkey"`
}

type ibvSendWR struct {
	id        uintptr `c:"wr_id"`
	_         uintptr
	list      uintptr `c:"sg_list"`
	entries   int32   `c:"num_sge"`
	opcode    int32   `c:"opcode"`
	flags     uint32  `c:"send_flags"`
	immediate uint32  `c:"imm_data"`
	remote    uint64  `c:"wr.atomic.remote_addr"`
	// The low half of operand is also the key of a read or a write.
	operand   uint64 `c:"wr.atomic.compare_add"`
	swap      uint64 `c:"wr.atomic.swap"`
	atomicKey uint32 `c:"wr.atomic.rkey"`
	_         [60]byte
}

type ibvRecvWR struct {
	id      uintptr `c:"wr_id"`
	_       uintptr
	list    uintptr `c:"sg_list"`
	entries int32   `c:"num_sge"`
}

type ibvWC struct {
	id        uintptr `c:"wr_id"`
	status    int32   `c:"status"`
	_         [2]int32
	length    uint32 `c:"byte_len"`
	immediate uint32 `c:"imm_data"`
	_         [20]byte
}

const (
	portActive        = 4
	linkLayerEthernet = 2
	gidRoCEv2         = 2
	atomicsNone       = 0

	reliableConnection = 2

	stateInit           = 1
	stateReadyToReceive = 2
	stateReadyToSend    = 3

	accessLocalWrite   = 1 << 0
	accessRemoteWrite  = 1 << 1
	accessRemoteRead   = 1 << 2
	accessRemoteAtomic = 1 << 3

	opWrite       = 0
	opSendWithImm = 3
	opRead        = 4
	opCompareSwap = 5
	opFetchAdd    = 6

	sendInline = 1 << 3
)

// Which fields of an ibvQPAttr count.
const (
	attrState       = 1 << 0
	attrAccess      = 1 << 3
	attrPKeyIndex   = 1 << 4
	attrPort        = 1 << 5
	attrPath        = 1 << 7
	attrMTU         = 1 << 8
	attrTimeout     = 1 << 9
	attrRetries     = 1 << 10
	attrRNRRetries  = 1 << 11
	attrReceivePSN  = 1 << 12
	attrReads       = 1 << 13
	attrRNRTimer    = 1 << 15
	attrSendPSN     = 1 << 16
	attrServedReads = 1 << 17
	attrRemote      = 1 << 20
)
