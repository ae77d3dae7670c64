package pool

import (
	"bytes"
	"context"
	"encoding/json"
	"sync"
	"time"

	"mcpctl/internal/catalog"
	"mcpctl/internal/frontend"
	"mcpctl/internal/jsonrpc"
	"mcpctl/internal/link"
	"mcpctl/internal/rawjson"
	"mcpctl/internal/upstream"
	"mcpctl/pkg/resolve"
)

// relay serves one shared server to one client, as it is.
type relay struct {
	link        *link.Link
	callTimeout time.Duration
	// listed has the methods of the lists that the client has asked for before.
	listed sync.Map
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
		if request.Method != kind.Method {
			continue
		}
		// A client fetches every list as it connects, which is at each call from
		// the shell. Only one that asks again wants the server's word.
		if _, again := r.listed.LoadOrStore(kind.Method, true); again {
			break
		} else if items, known := entry.Lists[kind.Method]; known {
			return kind.Result(rawjson.Array(items)), nil
		}
		return nil, jsonrpc.NewError(jsonrpc.InternalError, "this list is not known yet")
	}
	forwarded := request.Forward(request.Params)
	forwarded.Timeout = r.callTimeout
	if tool, ok := entry.Tool(request.Params.Text("name")); ok && request.Method == "tools/call" {
		if err := r.stillOffers(ctx, tool); err != nil {
			return nil, link.ToWire(err)
		}
		forwarded.Tool = tool.Raw
	}
	result, err := r.link.Call(ctx, forwarded)
	return result, link.ToWire(err)
}

// stillOffers refuses a tool that a new start of the server has changed: the
// client, whose socket stayed open, applied its rules and its lock to the old one.
func (r *relay) stillOffers(ctx context.Context, checked resolve.Tool) error {
	if r.link.IsReady() {
		return nil
	}
	if err := r.link.Ready(ctx); err != nil {
		return err
	}
	if tool, _ := r.link.Entry().Tool(checked.Name); bytes.Equal(tool.Raw, checked.Raw) {
		return nil
	}
	return &upstream.Failure{
		Status: resolve.Failed, Cause: link.CauseChanged,
		Message: "it has restarted, and this tool has changed, so the call was not sent", Hint: "list the tools, and call again",
	}
}

// Listen names the tools alone: a client fetches every list on any notice.
func (r *relay) Listen(changed func(method string)) (stop func()) {
	return r.link.OnChange(func() { changed(upstream.Tools.Changed) })
}

func (r *relay) Subscribe(ctx context.Context, uri string, update func(rawjson.Object)) (stop func(), err error) {
	stop, err = r.link.Subscribe(ctx, uri, update)
	return stop, link.ToWire(err)
}
