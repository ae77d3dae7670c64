// Package pool is the per-user daemon that runs shared servers, and its client.
//
// A client opens the daemon's socket and sends one line, an order. The daemon
// answers with one line. After an order to connect, the socket carries MCP to
// that one server. Clients apply their plan's rules before they connect: the
// daemon reads no config, and only the user can reach its socket.
package pool

import (
	"io"
	"time"

	"mcpctl/internal/rawjson"
	"mcpctl/internal/upstream"
	"mcpctl/pkg/resolve"
)

// The verbs of an order. Those other than verbConnect, and the greeting,
// must mean the same in every release.
const (
	verbConnect = "connect"
	verbStatus  = "status"
	// verbStates is a status without the cost of measuring memory.
	verbStates  = "states"
	verbRestart = "restart"
	verbStop    = "stop"
	// verbRetire has a daemon give up its socket and leave with its last client.
	verbRetire = "retire"
)

type order struct {
	Verb string `json:"verb"`

	Key       string          `json:"key,omitempty"`
	Launch    *resolve.Launch `json:"launch,omitempty"`
	Workspace string          `json:"workspace,omitempty"`
	ID        string          `json:"id,omitempty"`
	StopOnly  bool            `json:"stop_only,omitempty"`
}

// build tells one mcpctl binary from another.
type build struct {
	Version  string `json:"version"`
	Modified int64  `json:"modified"`
	Wire     int    `json:"wire"`
}

// wireVersion changes with resolve.Launch and the connect order.
const wireVersion = 1

// greeting comes at once, so that a client can tell a hung daemon from a slow server.
type greeting struct {
	PID   int   `json:"pid"`
	Build build `json:"build"`
}

type answer struct {
	Failure *upstream.Failure `json:"failure,omitempty"`
	Status  *Status           `json:"status,omitempty"`
	// States are by Key.
	States map[string]resolve.Status `json:"states,omitempty"`
}

// Status is what the daemon is doing.
type Status struct {
	Running     bool           `json:"running"`
	PID         int            `json:"pid"`
	Version     string         `json:"version"`
	Socket      string         `json:"socket"`
	Since       time.Time      `json:"since,omitzero"`
	MemoryBytes int64          `json:"memory_bytes"`
	Servers     []ServerStatus `json:"servers"`
}

// ServerStatus is one server in the daemon.
type ServerStatus struct {
	ID string `json:"id"`
	// Workspace is empty for a server that the whole machine shares.
	Workspace   string         `json:"workspace"`
	Status      resolve.Status `json:"status"`
	PID         int            `json:"pid"`
	Clients     int            `json:"clients"`
	MemoryBytes int64          `json:"memory_bytes"`
	LastError   string         `json:"last_error"`
}

func writeLine(w io.Writer, value any) error {
	_, err := w.Write(append(rawjson.Marshal(value), '\n'))
	return err
}
