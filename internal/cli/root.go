package cli

import (
	"github.com/spf13/cobra"

	"mcpctl/internal/buildinfo"
)

// Commands returns the command tree, to be documented and not run.
func Commands() *cobra.Command { return new(cli).root() }

func (c *cli) root() *cobra.Command {
	root := group("mcpctl", "Define MCP servers once, test them, and hand them to any agent host",
		group("servers", "Define, test and switch servers",
			c.serversAdd(),
			c.serversImport(),
			c.serversDetect(),
			c.serversExport(),
			c.serversList(),
			c.serversShow(),
			c.serversTest(),
			c.serversEdit(),
			c.serversSwitch(true),
			c.serversSwitch(false),
			c.serversMove(),
			c.serversRemove(),
			c.serversRestore(),
			c.serversLogs(),
			c.serversPresets(),
			c.serversSearch(),
			c.serversOutdated(),
			c.serversUpgrade(),
			c.serversLogin(),
			c.serversLogout(),
		),
		group("tools", "List, switch and call tools",
			c.toolsList(),
			c.toolsShow(),
			c.toolsSearch(),
			c.toolsToggle(),
			c.toolsSet(),
			c.toolsPin(true),
			c.toolsPin(false),
			c.toolsCall(),
			c.toolsGuide(),
		),
		c.resources(),
		c.prompts(),
		c.preview(),
		c.sync(),
		c.runHost(),
		c.serve(),
		c.daemon(),
		c.lock(),
		c.check(),
		c.doctor(),
		group("secrets", "Keep credentials out of config files",
			c.secretsSet(),
			c.secretsList(),
			c.secretsRemove(),
			c.secretsExport(),
			c.secretsImport(),
			c.secretsRecipient(),
		),
		c.workspaces(),
		c.agents(),
		c.trust(),
		c.config(),
		c.version(),
	)
	root.Version = buildinfo.Version
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usageError(cmd, "%w", err) })
	root.PersistentFlags().StringVar(&c.configFlag, "config", "", "use this config `file`")
	root.PersistentFlags().BoolVar(&c.json, "json", false, "print one JSON object")
	return root
}
