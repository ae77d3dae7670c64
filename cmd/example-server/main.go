// Command example-server is a small MCP server to try mcpctl with: a notebook
// that lasts as long as the process.
package main

import (
	"context"
	"log"
	"strings"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

type notebook struct {
	mu    sync.Mutex
	notes []string
}

func main() {
	var book notebook
	s := server.NewMCPServer("notes", "1.0.0")
	s.AddTool(mcp.NewTool("add_note", mcp.WithDescription("Add a note to the notebook."), mcp.WithDestructiveHintAnnotation(false),
		mcp.WithString("text", mcp.Required(), mcp.Description("What to note"))), book.add)
	s.AddTool(mcp.NewTool("list_notes", mcp.WithDescription("List every note."), mcp.WithReadOnlyHintAnnotation(true)), book.list)
	s.AddTool(mcp.NewTool("delete_notes", mcp.WithDescription("Delete every note.")), book.clear)
	if err := server.ServeStdio(s); err != nil {
		log.Fatal(err)
	}
}

func (b *notebook) add(_ context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	text, err := request.RequireString("text")
	if err != nil {
		return mcp.NewToolResultErrorFromErr("nothing to note", err), nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.notes = append(b.notes, text)
	return mcp.NewToolResultText("noted"), nil
}

func (b *notebook) list(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return mcp.NewToolResultText(strings.Join(b.notes, "\n")), nil
}

func (b *notebook) clear(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.notes = nil
	return mcp.NewToolResultText("deleted"), nil
}
