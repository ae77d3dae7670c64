// Package lockfile records the tools that servers offer, and says how they
// have changed since.
package lockfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"mcpctl/internal/rawjson"
	"mcpctl/internal/textfile"
	"mcpctl/pkg/config"
	"mcpctl/pkg/problem"
	"mcpctl/pkg/resolve"
)

// Name is what the file is called unless the user names it.
const Name = "mcpctl.lock"

const version = 1

// Lock holds the tools of each server, by its id.
type Lock map[string]Tools

// Tools holds the locked parts of each tool as JSON, by its name.
type Tools map[string][]byte

// Record returns what is locked of a server's list.
func Record(server *resolve.Server, list []resolve.Tool, folders Folders) Tools {
	s, tools := newScrubber(server, folders), make(Tools, len(list))
	for _, tool := range list {
		if tool.Problem == "" && tools[tool.Name] == nil {
			tools[tool.Name] = s.canonical(tool.Raw)
		}
	}
	return tools
}

// Encode writes the file.
func (l Lock) Encode() []byte {
	var servers rawjson.Object
	for _, id := range slices.Sorted(maps.Keys(l)) {
		var tools [][]byte
		for _, name := range slices.Sorted(maps.Keys(l[id])) {
			tools = append(tools, append(append(appendVisible(nil, name), ':'), scrubber{}.canonical(l[id][name])...))
		}
		servers = append(servers, rawjson.Member{Key: id, Value: fmt.Appendf(nil, `{"tools":{%s}}`, bytes.Join(tools, []byte(",")))})
	}
	return pretty.Pretty(fmt.Appendf(nil, `{"version":%d,"servers":%s}`, version, servers.JSON()))
}

// Read reads the file at path. If there is none, the error is an fs.ErrNotExist.
func Read(path string) (Lock, error) {
	data, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, problem.Invalidf("there is no lock: %w", err).WithHint("write it with `mcpctl lock` and commit it, or name it with --lock")
	}
	if err == nil {
		data, err = textfile.Decode(data)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the lock: %w", err)
	}
	return parse(path, data)
}

func parse(path string, data []byte) (Lock, error) {
	broken := func(offset int, format string, args ...any) error {
		line := 1 + bytes.Count(data[:min(offset, len(data))], []byte("\n"))
		return problem.Invalidf("%s:%d: the lock is broken at line %[2]d: %s", path, line, fmt.Sprintf(format, args...)).
			WithHint("restore it from version control, or delete it and run `mcpctl lock`")
	}
	if err := rawjson.Check(data); err != nil {
		if conflict := bytes.Index(data, []byte("\n<<<<<<< ")); conflict >= 0 {
			return nil, broken(conflict+1, "it holds a merge conflict")
		}
		if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
			return nil, broken(max(int(syntax.Offset)-1, 0), "%v", syntax)
		}
		return nil, broken(0, "it is %v", err)
	}
	file := rawjson.Parse(data)
	switch found := file.Get("version"); {
	case found.Type == gjson.Number && found.Num > version:
		return nil, problem.Invalidf("%s has version %s, and this mcpctl reads version %d", path, found.Raw, version).WithHint("upgrade mcpctl")
	case found.Raw != fmt.Sprint(version):
		return nil, broken(found.Index, `it needs "version": %d`, version)
	}
	servers := file.Get("servers")
	if !servers.IsObject() {
		return nil, broken(servers.Index, `it needs an object "servers"`)
	}
	lock := Lock{}
	for id, server := range servers.ForEach {
		list := server.Get("tools")
		switch {
		case !config.ValidID(id.Str): // reports take an id for plain text
			return nil, broken(id.Index, "%+q is not a server's id", id.Str)
		case !list.IsObject():
			return nil, broken(id.Index, `server %s needs an object "tools"`, id.Raw)
		case lock[id.Str] != nil:
			return nil, broken(id.Index, "server %s is there twice", id.Raw)
		}
		tools := Tools{}
		for name, tool := range list.ForEach {
			if !tool.IsObject() || tools[name.Str] != nil {
				return nil, broken(name.Index, "tool %s is no object, or is there twice", name.Raw)
			}
			tools[name.Str] = rawjson.Bytes(tool)
		}
		lock[id.Str] = tools
	}
	return lock, nil
}
