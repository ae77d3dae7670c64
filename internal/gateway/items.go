package gateway

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"mcpctl/internal/catalog"
	"mcpctl/internal/rawjson"
	"mcpctl/internal/upstream"
	"mcpctl/pkg/resolve"
)

// item is a prompt, resource or template of one server.
type item struct {
	*member
	own, exposed string // its name or URI
	definition   json.RawMessage
}

func itemsOf(entry *catalog.Entry, kind upstream.ListKind) []json.RawMessage {
	if entry == nil {
		return nil
	}
	return entry.Lists[kind.Method]
}

// A resource keeps its URI, so that links in tool results work. Only when an
// earlier server has the same one does it get this prefix, with its server's id.
func uriPrefix(id string) string { return "mcpctl-" + strings.ReplaceAll(id, "_", ".") + "+" }

// merge joins the servers' lists of one kind under names that do not collide.
func (s *snapshot) merge(kind upstream.ListKind, listOf func(*member) []json.RawMessage) []item {
	var items []item
	var named []resolve.Named
	owners, seen := map[string]*member{}, map[resolve.Named]bool{}
	for _, m := range s.members {
		for _, definition := range listOf(m) {
			own := resolve.Named{Server: m.server.ID, Name: rawjson.Get(definition, kind.Key).Str}
			if own.Name == "" || seen[own] {
				continue
			}
			exposed := own.Name
			if owners[own.Name] != nil {
				exposed = uriPrefix(m.server.ID) + own.Name
			}
			owners[own.Name], seen[own] = m, true
			items, named = append(items, item{m, own.Name, exposed, definition}), append(named, own)
		}
	}
	if kind == upstream.Prompts {
		for i, name := range s.naming.Names(named) {
			items[i].exposed = name
		}
	}
	for i, item := range items {
		items[i].definition = renamed(item.definition, kind.Key, item.exposed)
	}
	return items
}

// known is merge over the lists that the links have at hand.
func (s *snapshot) known(kind upstream.ListKind) []item {
	return s.merge(kind, func(m *member) []json.RawMessage { return itemsOf(m.link.Entry(), kind) })
}

// fresh is merge over lists that running servers give now.
func (s *snapshot) fresh(ctx context.Context, kind upstream.ListKind) []item {
	lists := make([][]json.RawMessage, len(s.members))
	var fetching sync.WaitGroup
	for i, m := range s.members {
		fetching.Go(func() { lists[i] = m.link.Items(ctx, kind) })
	}
	fetching.Wait()
	return s.merge(kind, func(m *member) []json.RawMessage { return lists[slices.Index(s.members, m)] })
}

func (r *router) list(ctx context.Context, kind upstream.ListKind) json.RawMessage {
	var definitions []json.RawMessage
	for _, item := range r.settled(ctx, listPatience).fresh(ctx, kind) {
		definitions = append(definitions, item.definition)
	}
	return kind.Result(rawjson.Array(definitions))
}

// find looks an item up by its exposed name, in fresh lists if need be. A
// server under its own names gets whatever is asked for, listed or not.
func (r *router) find(ctx context.Context, kind upstream.ListKind, exposed string) (item, bool) {
	r.roots.wait(ctx, rootsPatienceForCalls)
	s := r.current()
	if s.naming.Own && len(s.members) == 1 {
		return item{member: s.members[0], own: exposed, exposed: exposed}, true
	}
	wanted := func(item item) bool { return item.exposed == exposed }
	items := s.known(kind)
	if !slices.ContainsFunc(items, wanted) {
		if s = r.settled(ctx, listPatience); kind == upstream.Resources {
			items = s.known(kind) // most are not listed, and are found by other means
		} else {
			items = s.fresh(ctx, kind)
		}
	}
	if i := slices.IndexFunc(items, wanted); i >= 0 {
		return items[i], true
	}
	return item{}, false
}
