package pool

import (
	"context"
	"encoding/json"
	"time"

	"mcpctl/internal/catalog"
	"mcpctl/internal/frontend"
	"mcpctl/internal/link"
	"mcpctl/internal/rawjson"
	"mcpctl/internal/upstream"
)

// relay serves one shared server to one client, as it is.
type relay struct {
	link        *link.Link
	callTimeout time.Duration
}

func (r *relay) Describe(context.Context) (json.RawMessage, string) {
	entry := r.link.Entry()
	return rawjson.ParseObject(entry.Capabilities).JSON(), entry.Instructions
}

func (r *relay) Handle(ctx context.Context, request *frontend.Request) (json.RawMessage, error) {
	entry := r.link.Entry()
	if request.Method == upstream.Tools.Method {
		definitions := make([]json.RawMessage, len(entry.Tools))
		for i, tool := range entry.Tools {
			definitions[i] = tool.Raw
		}
		return upstream.Tools.Result(rawjson.Array(definitions)), nil
	}
	for _, kind := range catalog.OtherLists {
		if request.Method == kind.Method {
			return kind.Result(rawjson.Array(r.link.Items(ctx, kind))), nil
		}
	}
	forwarded := request.Forward(request.Params)
	forwarded.Timeout = r.callTimeout
	if tool, ok := entry.Tool(request.Params.Text("name")); ok && request.Method == "tools/call" {
		forwarded.Tool = tool.Raw
	}
	result, err := r.link.Call(ctx, forwarded)
	return result, link.ToWire(err)
}

// Listen names the tools alone: a client fetches every list on any notice.
func (r *relay) Listen(changed func(method string)) (stop func()) {
	return r.link.OnChange(func() { changed(upstream.Tools.Changed) })
}

func (r *relay) Subscribe(ctx context.Context, uri string, update func(rawjson.Object)) (stop func(), err error) {
	stop, err = r.link.Subscribe(ctx, uri, update)
	return stop, link.ToWire(err)
}
