package health

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"mcpctl/internal/catalog"
	"mcpctl/internal/upstream"
	"mcpctl/pkg/resolve"
)

// More servers starting at once would only make each other time out.
const mostAtOnce = 64

// Some hosts give a server no longer than this to start.
const hostsPatience = 10 * time.Second

// Tester connects to servers afresh.
type Tester struct {
	// Options returns the connection options for a server.
	Options func(*resolve.Launch) upstream.Options
	// Record, if set, gets each outcome, to store it.
	Record func(*resolve.Launch, Result)
	// Timeout, if set, replaces each server's own start limit.
	Timeout time.Duration
	// OnResult, if set, is called as each server finishes, from any goroutine.
	OnResult func(Result)
}

// Test tests servers in parallel, and returns their results in the same order.
// No process is left when it returns.
func (t Tester) Test(ctx context.Context, servers []*resolve.Server) []Result {
	results := make([]Result, len(servers))
	var group errgroup.Group
	group.SetLimit(mostAtOnce)
	for i, server := range servers {
		group.Go(func() error {
			if results[i] = t.testOne(ctx, server); t.OnResult != nil {
				t.OnResult(results[i])
			}
			return nil
		})
	}
	_ = group.Wait()
	return results
}

func (t Tester) testOne(ctx context.Context, server *resolve.Server) Result {
	if server.Obstacle != nil {
		return obstructed(server)
	}
	result := Result{ID: server.ID, Status: resolve.Connected, Warnings: []string{}}
	if err := t.examine(ctx, server.Launch, &result); err != nil {
		result.Fail(err)
	}
	if t.Record != nil && ctx.Err() == nil {
		t.Record(server.Launch, result)
	}
	return result
}

func (t Tester) examine(ctx context.Context, launch *resolve.Launch, result *Result) error {
	options := t.Options(launch)
	ctx, cancel := upstream.WithLimit(ctx, cmp.Or(t.Timeout, upstream.StartLimit(launch, options.Known)))
	defer cancel()
	if err := ctx.Err(); err != nil {
		return err
	}
	started := time.Now()
	conn, err := upstream.Connect(ctx, launch, options)
	if err == nil {
		result.Protocol = conn.Info().Protocol
		result.Entry, err = catalog.Fetch(ctx, conn)
	}
	took := time.Since(started)
	result.DurationMS = took.Milliseconds()
	if conn != nil {
		conn.Close()
		for _, warning := range conn.Warnings() {
			result.Warn(warning.Cause, warning.Message)
		}
	}
	if err != nil {
		return err
	}
	if took > hostsPatience {
		result.Warn(upstream.CauseSlowStart, fmt.Sprintf("it took %s to start, and some hosts allow only %s", took.Round(time.Second), hostsPatience))
	}
	reviewTools(result)
	return nil
}

func reviewTools(result *Result) {
	result.ToolCount = len(result.Entry.Tools)
	if result.ToolCount == 0 {
		result.Warn(upstream.CauseNoTools, "it is connected, but offers no tools")
	}
	seen := make(map[string]bool, result.ToolCount)
	for i, tool := range result.Entry.Tools {
		switch {
		case tool.Problem != "":
			result.Warn(upstream.CauseBadReply, fmt.Sprintf("tool %s is skipped: %s", cmp.Or(tool.Name, fmt.Sprint("number ", i+1)), tool.Problem))
		case seen[tool.Name]:
			result.ToolCount--
			result.Warn(upstream.CauseBadReply, fmt.Sprintf("tool %s is listed more than once; the first counts", tool.Name))
		}
		seen[tool.Name] = true
	}
}
