package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"mcpctl/internal/app"
	"mcpctl/internal/health"
	"mcpctl/pkg/problem"
	"mcpctl/pkg/resolve"
)

// This is `servers test`; Go keeps that file name for tests.

type testOptions struct {
	contextFlags
	timeout string
}

func (c *cli) serversTest() *cobra.Command {
	var o testOptions
	cmd := &cobra.Command{
		Use: "test [ID...]", Short: "Connect to servers afresh and explain any failure",
		Long:    "Connect to servers afresh, in parallel, list every page of their tools, and explain any failure.\nWith no id it tests every server that this context selects.",
		Example: "  mcpctl servers test\n  mcpctl servers test github --timeout 30s --json",
		Args:    arguments(0, -1), ValidArgsFunction: c.completer(serverIDs),
		RunE: c.run(func(ctx context.Context, args []string) error { return c.testServers(ctx, &o, args) }),
	}
	c.addContextFlags(cmd, &o.contextFlags)
	cmd.Flags().StringVar(&o.timeout, "timeout", "", "the `time` allowed to each server, such as 30s (default: its start_timeout)")
	return cmd
}

func (c *cli) testServers(ctx context.Context, o *testOptions, names []string) error {
	tester := c.app.Tester()
	var err error
	if tester.Timeout, err = parseDurationFlag("--timeout", o.timeout); err != nil {
		return err
	}
	view, err := c.load(&o.contextFlags)
	if err != nil {
		return err
	}
	servers, err := serversToTest(view, names)
	if err != nil {
		return err
	}
	results := c.testShowingProgress(ctx, tester, servers)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err := c.emit(resultsJSON{results}, func() { c.printResults(results) }); err != nil {
		return err
	}
	return exitWith(health.Worst(results))
}

// serversToTest returns the named servers, even disabled ones, or all that are selected.
func serversToTest(view *app.View, names []string) ([]*resolve.Server, error) {
	// What only lacks a value is reported with the other results.
	if err := view.Check(); err != nil && problem.KindOf(err) != problem.Unmet && (len(names) == 0 || view.OtherMachine) {
		return nil, err
	}
	var servers []*resolve.Server
	for _, name := range names {
		server, err := view.Plan.FindHere(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(servers, server) {
			servers = append(servers, server)
		}
	}
	if len(names) == 0 {
		servers = view.Plan.Selected()
	}
	if len(servers) == 0 {
		return nil, problem.Invalidf("no server is selected here, so nothing was tested").
			WithHint("see why with `mcpctl preview`, or add one with `mcpctl servers add`")
	}
	return servers, nil
}
