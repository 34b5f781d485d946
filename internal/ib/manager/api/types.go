package api

import (
	"fmt"
	"strconv"
	"time"
)

// The types here are the API's JSON. Fields may be added, and never taken away.

// GUID is a string in JSON, whose numbers cannot hold 64 bits.
type GUID uint64

func (g GUID) String() string { return fmt.Sprintf("%#016x", uint64(g)) }

// MarshalText implements encoding.TextMarshaler.
func (g GUID) MarshalText() ([]byte, error) { return []byte(g.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (g *GUID) UnmarshalText(text []byte) error {
	value, err := strconv.ParseUint(string(text), 0, 64)
	*g = GUID(value)
	return err
}

// Port names one port of a node.
type Port struct {
	Node string `json:"node"`
	GUID GUID   `json:"guid"` // the node's
	Port uint8  `json:"port"`
}

func (p Port) String() string {
	if p.Node == "" {
		return fmt.Sprintf("%v[%d]", p.GUID, p.Port)
	}
	return fmt.Sprintf("%q[%d]", p.Node, p.Port)
}

// Status is the manager and its subnet in brief.
type Status struct {
	Version string            `json:"version"`
	Started time.Time         `json:"started"`
	Role    string            `json:"role"`
	GUID    GUID              `json:"port_guid"`
	Leader  GUID              `json:"leader_guid,omitzero"`
	Trouble string            `json:"trouble,omitzero"`
	Subnet  *Subnet           `json:"subnet"` // nil unless it is master, and up
	Drained []Drain           `json:"drained"`
	Alarms  []Alarm           `json:"alarms"`
	Counts  map[string]uint64 `json:"counts"`
}

// Subnet sums up what a master has brought up.
type Subnet struct {
	Port     Port      `json:"port"`
	Switches int       `json:"switches"`
	Adapters int       `json:"adapters"`
	Routers  int       `json:"routers"`
	Links    int       `json:"links"`
	TopLID   uint16    `json:"top_lid"`
	Shape    string    `json:"shape"`
	Engine   string    `json:"engine"`
	Managers []Manager `json:"other_managers"`
	Problems []string  `json:"problems"`
}

// Manager is another subnet manager.
type Manager struct {
	Port     Port   `json:"port"`
	Role     string `json:"role"`
	Priority uint8  `json:"priority"`
	Unknown  bool   `json:"unknown"` // it lacks the subnet's SM_Key, or is not among the allowed
}

// Link is a port and, while it has a link, the far end.
type Link struct {
	From Port   `json:"from"`
	To   *Port  `json:"to,omitzero"`
	Rate string `json:"rate,omitzero"`
}

// Drain is a link or, with port 0, a switch that routes are to stay off.
type Drain struct {
	Link
	InUse   bool `json:"in_use,omitzero"`  // no route can go round it
	Pending bool `json:"pending,omitzero"` // this manager is not master
}

// Alarm is a counter that has passed its threshold within the last hour.
type Alarm struct {
	Port      Port      `json:"port"`
	Peer      Port      `json:"peer"`
	Counter   string    `json:"counter"`
	Rise      uint64    `json:"rise"`
	Threshold uint64    `json:"threshold_per_hour"`
	Since     time.Time `json:"since"`
	BadCable  bool      `json:"bad_cable"`
	Text      string    `json:"text"`
}

// Fabric is every node and link.
type Fabric struct {
	Nodes []Node `json:"nodes"`
	Links []Link `json:"links"`
}

// Node is a switch, an adapter or a router.
type Node struct {
	GUID        GUID      `json:"guid"`
	Name        string    `json:"name"`
	Description string    `json:"description"`
	Kind        string    `json:"kind"`
	Ports       uint8     `json:"ports"`
	Addresses   []Address `json:"addresses"`
}

// Address is the LIDs of one port.
type Address struct {
	Port uint8  `json:"port"`
	GUID GUID   `json:"port_guid"`
	LID  uint16 `json:"lid"`
	LMC  uint8  `json:"lmc"`
}

// Path is the route that the switches' tables give.
type Path struct {
	From    Port    `json:"from"`
	To      Port    `json:"to"`
	FromLID uint16  `json:"from_lid"`
	ToLID   uint16  `json:"to_lid"`
	SL      uint8   `json:"sl"` // for traffic that asks for none
	MTU     int     `json:"mtu"`
	Gbps    float64 `json:"gbps"` // of the slowest link
	Hops    []Link  `json:"hops"`
	// Partitions names those in which the two may talk. Only the trusted are told.
	Partitions []string `json:"partitions,omitzero"`
}

// Counters is the last reading of the ports' counters.
type Counters struct {
	Read   time.Time      `json:"read"`
	Ports  []PortCounters `json:"ports"`
	Alarms []Alarm        `json:"alarms"`
	Unread []Port         `json:"unread"`
}

// PortCounters holds a port's totals under the names that perfquery prints.
type PortCounters struct {
	Link
	Values map[string]uint64 `json:"values"`
}

// Partition is one partition in force.
type Partition struct {
	Name       string `json:"name"`
	Key        string `json:"pkey"`
	Definition string `json:"definition"` // as in partitions.conf
	Full       int    `json:"full_members"`
	Limited    int    `json:"limited_members"`
}

// DrainRequest is the body of a drain or an undrain, whose answer is a Drain.
type DrainRequest struct {
	Port string `json:"port"`
}

// PartitionRequest is the body that sets a partition.
type PartitionRequest struct {
	Definition string `json:"definition"`
}

// Error is the body of every answer with a status of 400 or more.
type Error struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
}

func (e *Error) Error() string { return e.Message }
