package app

import (
	"context"
	"fmt"
	"strings"

	"mcpctl/internal/health"
	"mcpctl/pkg/resolve"
)

// Freshness says when tool lists are fetched.
type Freshness int

// The choices of freshness.
const (
	FetchMissing Freshness = iota
	Offline
	Refresh
)

// Lists are tool lists by server id, with the failures to fetch any.
type Lists struct {
	Tools  map[string][]resolve.Tool
	Failed []health.Result
}

// Known reports whether a server's list is at hand, even if it is empty.
func (l Lists) Known(id string) bool {
	_, known := l.Tools[id]
	return known
}

// Warnings names the selected servers whose tools are missing or stale, and why.
func (l Lists) Warnings(plan *resolve.Plan) []string {
	var warnings []string
	failed := map[string]bool{}
	for _, result := range l.Failed {
		failed[result.ID] = true
		warnings = append(warnings, hindrance(result.ID, result.Status, result.Message, result.Hint))
	}
	var unknown []string
	for _, server := range plan.Selected() {
		switch {
		case failed[server.ID]:
		case server.Obstacle != nil:
			warnings = append(warnings, hindrance(server.ID, server.Obstacle.Status, server.Obstacle.Message, server.Obstacle.Hint))
		case !l.Known(server.ID):
			unknown = append(unknown, server.ID)
		}
	}
	if unknown != nil {
		warnings = append(warnings, "the tools of "+strings.Join(unknown, ", ")+" are not known yet; `mcpctl servers test` fetches them")
	}
	return warnings
}

func hindrance(id string, status resolve.Status, message, hint string) string {
	if !strings.HasPrefix(message, string(status)) {
		message = string(status) + ": " + message
	}
	return fmt.Sprintf("%s is %s (%s)", id, message, hint)
}

// Lists returns the servers' tool lists from the cache, fetching as freshness says.
func (a *App) Lists(ctx context.Context, servers []*resolve.Server, freshness Freshness) Lists {
	lists := Lists{Tools: make(map[string][]resolve.Tool, len(servers))}
	var wanted []*resolve.Server
	for _, server := range servers {
		entry := a.Catalog.Load(server.Launch)
		if entry != nil {
			lists.Tools[server.ID] = entry.Tools
		}
		if !server.Foreign && (freshness == Refresh || freshness == FetchMissing && entry == nil && !AwaitsAgreement(server)) {
			wanted = append(wanted, server)
		}
	}
	for _, result := range a.Tester().Test(ctx, wanted) {
		if result.Entry != nil {
			lists.Tools[result.ID] = result.Entry.Tools
		} else {
			lists.Failed = append(lists.Failed, result)
		}
	}
	return lists
}

// AwaitsAgreement is true of a registry's server that is switched off, as one
// is that no one has agreed to run. Nothing starts it in passing.
func AwaitsAgreement(server *resolve.Server) bool {
	return !server.Enabled && !server.Selected && strings.HasPrefix(server.Entry.Source, "registry:")
}
