package pool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpctl/internal/app"
	"mcpctl/internal/buildinfo"
	"mcpctl/internal/link"
	"mcpctl/internal/upstream"
	"mcpctl/pkg/config"
	"mcpctl/pkg/problem"
	"mcpctl/pkg/resolve"
)

// Own is the backend for a server that this process runs itself.
func Own(a *app.App) link.Backend {
	return link.Backend{Dial: link.Direct(a.ConnectOptions), Cached: a.Catalog.Load, Record: a.Record, Log: a.Logs.Add}
}

// Shared is the backend for a server that the daemon runs, and records, for a plan.
func Shared(a *app.App, plan *resolve.Plan) link.Backend {
	return link.Backend{
		Cached: a.Catalog.Load,
		// The daemon's limit ends a call first, so that it learns of a server that hangs.
		Grace: 2 * time.Second,
		Dial: func(ctx context.Context, launch *resolve.Launch, handlers link.Handlers) (*upstream.Conn, error) {
			return connect(ctx, a, plan, launch, handlers)
		},
	}
}

// Key is the same for the callers that one process in the daemon may serve.
func Key(plan *resolve.Plan, launch *resolve.Launch) string {
	return link.Key(launch, plan.Workspace+"\x00"+plan.Root)
}

func connect(ctx context.Context, a *app.App, plan *resolve.Plan, launch *resolve.Launch, handlers link.Handlers) (*upstream.Conn, error) {
	request := order{Verb: verbConnect, Key: Key(plan, launch), Launch: launch}
	if launch.Share != config.ShareMachine {
		request.Workspace = cmp.Or(plan.Workspace, plan.Root)
	}
	var failure error
	// A daemon that was just leaving has run nothing for us, so try its successor.
	for range 3 {
		d, err := reach(ctx, a)
		if err != nil {
			return nil, daemonFailure(err)
		}
		reply, err := d.exchange(ctx, request)
		if failure = err; err != nil {
			_ = d.Close()
			continue
		}
		if reply.Failure != nil {
			_ = d.Close()
			return nil, reply.Failure
		}
		ctx, cancel := upstream.WithLimit(ctx, greetingLimit)
		defer cancel()
		return upstream.ConnectStream(ctx, launch, upstream.Options{
			Known: upstream.Info{Protocol: mcp.LATEST_LEGACY_PROTOCOL_VERSION}, OnNotification: handlers.OnNotification,
		}, d.Conn)
	}
	return nil, cmp.Or(ctx.Err(), daemonFailure(failure))
}

// CauseDaemon is the cause of a failure of the daemon itself.
const CauseDaemon = "daemon"

func daemonFailure(err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	return &upstream.Failure{
		Status: resolve.Failed, Cause: CauseDaemon, Message: "the daemon cannot be used: " + err.Error(),
		Hint: cmp.Or(problem.HintOf(err), "run `mcpctl daemon stop` and try again") + "; `tools call --once` and share = \"none\" need no daemon",
	}
}

// A daemon that takes longer than this to say hello is hung.
const greetingLimit = 3 * time.Second

var errHung = errors.New("it does not answer")

// daemonConn is a socket on which the daemon has said hello.
type daemonConn struct {
	net.Conn
	greeting
	// Its read-ahead loses nothing, since the daemon writes only when spoken to.
	decoder *json.Decoder
}

func dialDaemon(a *app.App, patience time.Duration) (*daemonConn, error) {
	address, err := socketAddress(a.Paths, false)
	if err != nil {
		return nil, err
	}
	conn, err := dial(address)
	if err != nil {
		return nil, err
	}
	d := &daemonConn{Conn: conn, decoder: json.NewDecoder(conn)}
	_ = conn.SetReadDeadline(time.Now().Add(patience))
	if err := d.decoder.Decode(&d.greeting); err != nil {
		_ = conn.Close()
		if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
			return nil, errHung
		}
		return nil, err
	}
	return d, conn.SetReadDeadline(time.Time{})
}

func (d *daemonConn) exchange(ctx context.Context, request order) (reply answer, err error) {
	defer context.AfterFunc(ctx, func() { _ = d.Close() })()
	if err = writeLine(d, request); err == nil {
		err = d.decoder.Decode(&reply)
	}
	return reply, cmp.Or(ctx.Err(), err)
}

var thisBuild = sync.OnceValue(func() build {
	b := build{Version: buildinfo.Version, Wire: wireVersion}
	if path, err := os.Executable(); err == nil {
		if info, err := os.Stat(path); err == nil {
			b.Modified = info.ModTime().UnixNano()
		}
	}
	return b
})

// outdated is true of a daemon that this binary should replace. An older
// binary, such as a gateway from before an upgrade, uses a newer daemon.
func (d *daemonConn) outdated() bool {
	return d.Build.Modified < thisBuild().Modified || d.Build.Wire < wireVersion
}

func (d *daemonConn) usable() error {
	if d.Build.Wire != wireVersion {
		return problem.Invalidf("it is from a newer mcpctl (%s)", d.Build.Version).WithHint("restart this program, so that it is the newer one too")
	}
	return nil
}

// command gives an order to a running daemon. Without one, the status says so.
func command(ctx context.Context, a *app.App, request order) (*Status, error) {
	d, err := dialDaemon(a, greetingLimit)
	if errors.Is(err, errHung) {
		return nil, daemonFailure(err)
	} else if err != nil {
		return &Status{Servers: []ServerStatus{}}, nil
	}
	defer d.Close()
	reply, err := d.exchange(ctx, request)
	switch {
	case err != nil:
		return nil, daemonFailure(err)
	case reply.Failure != nil:
		return nil, reply.Failure
	}
	return reply.Status, nil
}

// ReadStatus describes the daemon, without starting one.
func ReadStatus(ctx context.Context, a *app.App) (*Status, error) {
	return command(ctx, a, order{Verb: verbStatus})
}

// A list is worth more than the daemon's part in it.
const statesLimit = 500 * time.Millisecond

// States gives the state of each server in the daemon, by Key. It starts no
// daemon, and gives nothing for one that is slow to answer.
func States(a *app.App) map[string]resolve.Status {
	d, err := dialDaemon(a, statesLimit)
	if err != nil {
		return nil
	}
	defer d.Close()
	ctx, cancel := context.WithTimeout(context.Background(), statesLimit)
	defer cancel()
	reply, _ := d.exchange(ctx, order{Verb: verbStates})
	return reply.States
}

// Restart reconnects the daemon's servers with this id, or all of them. Under
// a policy it leaves the start to each one's next client, which alone has the
// entry by which the policy judges it.
func Restart(ctx context.Context, a *app.App, id string) (*Status, error) {
	return command(ctx, a, order{Verb: verbRestart, ID: id, StopOnly: len(a.Policy()) > 0})
}

// Start makes sure that the daemon runs, and connects the plan's servers that
// the machine shares. It returns their failures.
func Start(ctx context.Context, a *app.App, plan *resolve.Plan) (failures []error, err error) {
	d, err := reach(ctx, a)
	if err != nil {
		return nil, daemonFailure(err)
	}
	defer d.Close()
	var mu sync.Mutex
	var warming sync.WaitGroup
	for _, server := range plan.Active() {
		if server.Launch.Share != config.ShareMachine {
			continue
		}
		warming.Go(func() {
			conn, err := connect(ctx, a, plan, server.Launch, link.Handlers{})
			if err == nil {
				conn.Close()
				return
			}
			mu.Lock()
			defer mu.Unlock()
			failures = append(failures, fmt.Errorf("server %s: %w", server.ID, err))
		})
	}
	warming.Wait()
	return failures, nil
}
