package resolve_test

import (
	"fmt"
	"log"

	"mcpctl/pkg/config"
	"mcpctl/pkg/resolve"
)

func ExampleResolve() {
	user, err := config.Parse("config.toml", []byte(`
[servers.files]
command = "mcp-server-filesystem"

[servers.github]
url = "https://example.com/mcp"
headers = { Authorization = "Bearer ${secret:github}" }

[workspaces.shop.servers.files]
tools = { "write_*" = "off" }
`))
	if err != nil {
		log.Fatal(err)
	}
	plan, err := resolve.Resolve(resolve.Layers{User: user}, resolve.Context{Workspace: "shop", Root: "/src/shop"})
	if err != nil {
		log.Fatal(err)
	}
	for _, server := range plan.Servers {
		fmt.Printf("%s is %s: %s\n", server.ID, server.State, server.Reason)
	}
	lists := map[string][]resolve.Tool{"files": {{Name: "read_file"}, {Name: "write_file"}}}
	for _, tool := range plan.Tools(lists, resolve.PlainNaming).Tools {
		fmt.Printf("%s is %s: %s\n", tool.Exposed, tool.State, tool.Reason)
	}
	// Output:
	// files is active: defined in global, adjusted in workspace:shop
	// github is unavailable: secret github is not set (needed by headers.Authorization)
	// mcp__files__read_file is active: no rule
	// mcp__files__write_file is off: off by "write_*" in workspace:shop
}
