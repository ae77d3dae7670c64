package cli

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"mcpctl/internal/app"
	"mcpctl/internal/redact"
)

// completer offers words from the config and the cache. It starts nothing.
func (c *cli) completer(offer func(view *app.View, args []string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		var request app.Request
		request.Workspace, _ = cmd.Flags().GetString("workspace")
		var view *app.View
		var err error
		if c.app, err = app.New(c.configFlag); err == nil {
			view, err = c.app.Load(request)
		}
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		words := slices.DeleteFunc(offer(view, args), func(word string) bool { return word != redact.Line(word) })
		return words, cobra.ShellCompDirectiveNoFileComp
	}
}

func serverIDs(view *app.View, _ []string) (ids []string) {
	for _, server := range view.Plan.Servers {
		ids = append(ids, server.ID)
	}
	return ids
}

// serverThenTools offers a server's id first, and then its tools.
func (c *cli) serverThenTools(view *app.View, args []string) (names []string) {
	if len(args) == 0 {
		return serverIDs(view, nil)
	}
	if server := view.Plan.Lookup(args[0]); server != nil {
		if entry := c.app.Catalog.Load(server.Launch); entry != nil {
			return toolNames(entry.Tools)
		}
	}
	return nil
}

func workspaceNames(view *app.View, _ []string) []string {
	return slices.Sorted(maps.Keys(view.Layers.User.Workspaces))
}

func agentNames(view *app.View, _ []string) []string {
	return slices.Sorted(maps.Keys(view.Layers.User.Agents))
}

func (c *cli) completeContextFlags(cmd *cobra.Command) {
	_ = cmd.RegisterFlagCompletionFunc("workspace", c.completer(workspaceNames))
	_ = cmd.RegisterFlagCompletionFunc("agent", c.completer(agentNames))
	_ = cmd.RegisterFlagCompletionFunc("with", c.completer(serverIDs))
	_ = cmd.RegisterFlagCompletionFunc("without", c.completer(serverIDs))
}
