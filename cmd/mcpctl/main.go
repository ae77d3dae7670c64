// Command mcpctl defines, tests, filters and delivers MCP servers.
package main

import (
	"os"

	"mcpctl/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
