package importer_test

import (
	"fmt"

	"mcpctl/pkg/importer"
)

func ExampleParse() {
	pasted := `
	"notes": {
		"command": "npx -y @example/notes-mcp",
		"env": {"NOTES_DIR": "${workspaceFolder}/notes"},
		"excludeTools": ["erase"],
		"icon": "notes.png"
	},
	"sketch": {"args": ["--fast"]},`

	entries, err := importer.Parse([]byte(pasted), importer.Options{})
	if err != nil {
		panic(err)
	}
	for _, entry := range entries {
		if server := entry.Server; server != nil {
			fmt.Println(entry.Name, server.Command, server.Args, server.Env, server.Tools, "dropped:", entry.Dropped)
		} else {
			fmt.Println(entry.Name, "skipped:", entry.Skipped)
		}
	}
	// Output:
	// notes npx [-y @example/notes-mcp] map[NOTES_DIR:${PROJECT_ROOT}/notes] map[erase:off] dropped: [icon]
	// sketch skipped: it has no command or URL
}
