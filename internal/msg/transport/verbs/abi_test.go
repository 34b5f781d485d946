package verbs

import (
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"
)

func TestLayoutsAndConstantsAreTheHeaders(t *testing.T) {
	if _, err := os.Stat("/usr/include/infiniband/verbs.h"); err != nil && os.Getenv("WEFT_REQUIRE_PEERS") != "1" {
		t.Skip(err)
	}
	source := []string{"#include <stddef.h>", "#include <infiniband/verbs.h>"}
	assert := func(format string, args ...any) {
		condition := fmt.Sprintf(format, args...)
		source = append(source, fmt.Sprintf("_Static_assert(%s, %q);", condition, condition))
	}
	for name, value := range map[string]any{
		"context": ibvContext{}, "device_attr": ibvDeviceAttr{}, "port_attr": ibvPortAttr{}, "gid_entry": ibvGIDEntry{},
		"comp_channel": ibvCompChannel{}, "srq_init_attr": ibvSRQInitAttr{}, "qp": ibvQP{}, "qp_init_attr": ibvQPInitAttr{},
		"qp_attr": ibvQPAttr{}, "mr": ibvMR{}, "sge": ibvSGE{}, "send_wr": ibvSendWR{}, "recv_wr": ibvRecvWR{}, "wc": ibvWC{},
	} {
		layout := reflect.TypeOf(value)
		if name == "port_attr" {
			assert("sizeof(struct ibv_port_attr) <= %d", layout.Size()+portAttrGrowth)
		} else {
			assert("sizeof(struct ibv_%s) == %d", name, layout.Size())
		}
		for field := range layout.Fields() {
			if member := field.Tag.Get("c"); member != "" {
				assert("offsetof(struct ibv_%s, %s) == %d", name, member, field.Offset)
				assert("sizeof(((struct ibv_%s *)0)->%s) == %d", name, member, field.Type.Size())
			}
		}
	}
	assert("offsetof(struct ibv_send_wr, wr.rdma.rkey) == offsetof(struct ibv_send_wr, wr.atomic.compare_add)")
	for name, value := range map[string]int{
		"PORT_ACTIVE": portActive, "LINK_LAYER_ETHERNET": linkLayerEthernet, "GID_TYPE_ROCE_V2": gidRoCEv2, "ATOMIC_NONE": atomicsNone,
		"QPT_RC": reliableConnection, "QPS_INIT": stateInit, "QPS_RTR": stateReadyToReceive, "QPS_RTS": stateReadyToSend,
		"ACCESS_LOCAL_WRITE": accessLocalWrite, "ACCESS_REMOTE_WRITE": accessRemoteWrite, "ACCESS_REMOTE_READ": accessRemoteRead,
		"ACCESS_REMOTE_ATOMIC": accessRemoteAtomic, "WR_RDMA_WRITE": opWrite, "WR_SEND_WITH_IMM": opSendWithImm, "WR_RDMA_READ": opRead,
		"WR_ATOMIC_CMP_AND_SWP": opCompareSwap, "WR_ATOMIC_FETCH_AND_ADD": opFetchAdd, "SEND_INLINE": sendInline,
		"QP_STATE": attrState, "QP_ACCESS_FLAGS": attrAccess, "QP_PKEY_INDEX": attrPKeyIndex, "QP_PORT": attrPort, "QP_AV": attrPath,
		"QP_PATH_MTU": attrMTU, "QP_TIMEOUT": attrTimeout, "QP_RETRY_CNT": attrRetries, "QP_RNR_RETRY": attrRNRRetries,
		"QP_RQ_PSN": attrReceivePSN, "QP_MAX_QP_RD_ATOMIC": attrReads, "QP_MIN_RNR_TIMER": attrRNRTimer, "QP_SQ_PSN": attrSendPSN,
		"QP_MAX_DEST_RD_ATOMIC": attrServedReads, "QP_DEST_QPN": attrRemote,
	} {
		assert("IBV_%s == %d", name, value)
	}
	compiler := exec.Command("cc", "-fsyntax-only", "-x", "c", "-")
	compiler.Stdin = strings.NewReader(strings.Join(source, "\n"))
	if output, err := compiler.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestRanksShareOutTheBestActivePorts(t *testing.T) {
	all := []Device{
		{Name: "roce", Port: 1, Active: true, Ethernet: true, Gbits: 400},
		{Name: "down", Port: 1, Gbits: 400},
		{Name: "slow", Port: 1, Active: true, Gbits: 100, nearby: true},
		{Name: "far", Port: 1, Active: true, Gbits: 200},
		{Name: "near", Port: 1, Active: true, Gbits: 200, nearby: true},
		{Name: "near", Port: 2, Active: true, Gbits: 200, nearby: true},
	}
	for _, c := range []struct {
		choice Choice
		want   string
	}{
		{Choice{}, "near:1"}, {Choice{Turn: 3}, "near:2"}, {Choice{Devices: []string{"near:2", "slow"}}, "near:2"},
		{Choice{Devices: []string{"roce"}}, "roce:1"}, {Choice{Devices: []string{"down"}}, "verbs_device down names no active port"},
	} {
		if d, err := c.choice.pick(all); !strings.Contains(fmt.Sprint(d, err), c.want) || err == nil && d.String() != c.want {
			t.Errorf("%+v gave %v, %v; want %s", c.choice, d, err, c.want)
		}
	}
}
