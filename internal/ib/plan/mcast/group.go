// Package mcast works out the multicast forwarding tables for a set of groups.
//
// Every group's tree is a part of one of the spanning trees whose turns the
// routing leaves room for. So groups can come, go and change in any order
// without a credit loop or a forwarding loop.
package mcast

// Group is the ports that share a multicast LID. Nothing changes it once made.
type Group struct {
	MLID    uint16
	Members []Member // in GUID order; none if the LID is out of use
}

// Member is an end port in a group.
type Member struct {
	GUID     uint64
	Receives bool // otherwise it only sends
}
