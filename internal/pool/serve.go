package pool

import (
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"mcpctl/internal/frontend"
	"mcpctl/internal/link"
	"mcpctl/internal/upstream"
	"mcpctl/pkg/resolve"
)

// shared is one server in the daemon. Its counts are guarded by the daemon's lock.
type shared struct {
	*link.Link
	key, workspace string
	// ids are the names that callers have for it, which the key leaves out.
	ids      []string
	clients  int
	lastUsed time.Time
}

func (d *daemon) serve(conn net.Conn) {
	defer conn.Close()
	d.countClient(1)
	defer d.countClient(-1)
	var request order
	decoder := json.NewDecoder(conn)
	if writeLine(conn, greeting{os.Getpid(), thisBuild()}) != nil || decoder.Decode(&request) != nil {
		return
	}
	var reply answer
	switch request.Verb {
	case verbConnect:
		d.relay(conn, io.MultiReader(decoder.Buffered(), conn), request)
		return
	case verbStop:
		d.stoppers.Add(1)
		defer d.stoppers.Done()
		reply.Status = d.status()
		d.end()
		<-d.gone
	case verbStates:
		reply.States = map[string]resolve.Status{}
		for _, server := range d.snapshot() {
			reply.States[server.key] = server.State().Status
		}
	case verbRetire:
		d.retire()
	case verbRestart:
		reply.Failure = d.restart(request.ID, request.StopOnly)
		fallthrough
	default:
		reply.Status = d.status()
	}
	_ = writeLine(conn, reply)
}

func (d *daemon) countClient(change int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.clients += change; d.clients == 0 && d.retired {
		d.end()
	}
}

func asFailure(err error) *upstream.Failure {
	if err == nil {
		return nil
	}
	failure := upstream.Failure{Status: resolve.Failed, Cause: CauseDaemon, Hint: "try again"}
	if known, ok := errors.AsType[*upstream.Failure](err); ok {
		failure = *known
	}
	failure.Message = err.Error()
	return &failure
}

// restart leaves each server's failure for the status to show.
func (d *daemon) restart(id string, stopOnly bool) *upstream.Failure {
	found := id == ""
	var restarting sync.WaitGroup
	for _, server := range d.snapshot() {
		if id == "" || slices.Contains(server.ids, id) {
			found = true
			restarting.Go(func() {
				if server.Reset(); !stopOnly {
					_ = server.Ready(d.life)
				}
			})
		}
	}
	if restarting.Wait(); !found {
		return &upstream.Failure{Status: resolve.Blocked, Cause: CauseDaemon, Message: "the daemon runs no server " + id, Hint: "see `mcpctl daemon status`"}
	}
	return nil
}

func (d *daemon) relay(conn net.Conn, in io.Reader, request order) {
	if request.Launch == nil || d.life.Err() != nil {
		return
	}
	server := d.join(request)
	defer d.leave(server)
	err := server.Ready(d.life)
	if d.life.Err() != nil || writeLine(conn, answer{Failure: d.startFailure(request, err)}) != nil || err != nil {
		return
	}
	backend := &relay{link: server.Link, callTimeout: request.Launch.CallTimeout}
	frontend.NewStream(backend, conn, frontend.StreamOptions{Verbatim: true}).Serve(d.life, in)
}

// startFailure points to a likely cause that only the daemon can see. It does
// not stop that process, whose state may be another caller's.
func (d *daemon) startFailure(request order, err error) *upstream.Failure {
	failure := asFailure(err)
	if failure != nil && failure.Cause == upstream.CauseExited && slices.ContainsFunc(d.snapshot(), func(other shared) bool {
		return other.key != request.Key && slices.Contains(other.ids, request.Launch.ID) && other.State().PID != 0
	}) {
		failure.Hint = "the daemon also runs it with another definition or in another workspace; if that one holds a port or a lock, " +
			"run `mcpctl daemon stop`; otherwise, " + failure.Hint
	}
	return failure
}

func (d *daemon) join(request order) *shared {
	d.mu.Lock()
	defer d.mu.Unlock()
	server := d.servers[request.Key]
	if server == nil {
		server = &shared{Link: link.New(request.Launch, Own(d.app)), key: request.Key, workspace: request.Workspace}
		d.servers[request.Key] = server
	}
	if !slices.Contains(server.ids, request.Launch.ID) {
		server.ids = append(server.ids, request.Launch.ID)
	}
	server.Update(request.Launch)
	server.clients++
	return server
}

func (d *daemon) leave(server *shared) {
	d.mu.Lock()
	defer d.mu.Unlock()
	server.clients--
	server.lastUsed, d.lastUsed = time.Now(), time.Now()
}
