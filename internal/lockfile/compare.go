package lockfile

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"mcpctl/internal/rawjson"
	"mcpctl/internal/redact"
	"mcpctl/pkg/resolve"
)

// Kind says what has changed.
type Kind string

// The kinds of change.
const (
	Added       Kind = "added"
	Removed     Kind = "removed"
	Description Kind = "description" // of the tool or a parameter, or a title
	Annotations Kind = "annotations"
	Schema      Kind = "schema"
)

// Change is one difference between the lock and a server.
type Change struct {
	// Tool is empty if the whole server was added or removed.
	Tool string `json:"tool"`
	Kind Kind   `json:"kind"`
	// Place is a path in the tool, such as "inputSchema.properties.path".
	Place   string `json:"place"`
	Message string `json:"message"`
	// Breaking is set if a call that worked may fail now, or its result be misread.
	Breaking bool `json:"breaking"`
	// Diff has the lines that went, after "- ", and those that came, after "+ ".
	Diff []string `json:"diff,omitempty"`
}

// String words the change on one line, without its diff.
func (c Change) String() string {
	text := strings.TrimSpace(c.Place + " " + c.Message)
	if c.Tool != "" {
		text = "tool " + c.Tool + ": " + text
	}
	switch {
	case c.Breaking:
		text += " (breaking)"
	case c.Kind == Schema:
		text += " (compatible)"
	}
	return redact.Line(text)
}

// ServerRemoved is the change for a server that only the lock has.
func ServerRemoved(why string) Change {
	return Change{Kind: Removed, Message: "the server is in the lock, but is " + why, Breaking: true}
}

// Compare lists how a server's tools differ from the lock, by tool name.
func (l Lock) Compare(server *resolve.Server, list []resolve.Tool, folders Folders) []Change {
	var changes []Change
	locked, known := l[server.ID]
	if !known {
		changes = append(changes, Change{Kind: Added, Message: "the server is not in the lock"})
	}
	s, seen := newScrubber(server, folders), make(map[string]bool, len(list))
	for _, tool := range list {
		if tool.Problem == "" && !seen[tool.Name] {
			seen[tool.Name] = true
			changes = append(changes, s.compare(locked[tool.Name], tool)...)
		}
	}
	for name := range locked {
		if !seen[name] {
			changes = append(changes, Change{Tool: name, Kind: Removed, Message: "removed", Breaking: true})
		}
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return strings.Compare(a.Tool, b.Tool) })
	return changes
}

// Withholding returns a resolve.Context's Withhold for this lock.
func (l Lock) Withholding(folders Folders) func(*resolve.Server) func(resolve.Tool) string {
	return func(server *resolve.Server) func(resolve.Tool) string {
		locked, known := l[server.ID]
		s := newScrubber(server, folders)
		return func(tool resolve.Tool) string {
			switch {
			case !known:
				return "withheld: its server is not in the lock"
			case locked[tool.Name] == nil:
				return "withheld: it is not in the lock"
			}
			changes := s.compare(locked[tool.Name], tool)
			if changes == nil {
				return ""
			}
			// The reason may reach the model, so it holds none of the server's new text.
			part, _, _ := strings.Cut(changes[0].Place, ".")
			return fmt.Sprintf("withheld: its %s differs from the lock; `mcpctl check` shows how, "+
				"unless this copy needs a restart or has your own settings", cmp.Or(part, "definition"))
		}
	}
}

func (s scrubber) compare(locked []byte, tool resolve.Tool) []Change {
	now := s.canonical(tool.Raw)
	if locked == nil {
		return []Change{{Tool: tool.Name, Kind: Added, Message: "added", Diff: diffLines("", rawjson.Get(now, "description").Str)}}
	}
	if bytes.Equal(pretty.Ugly(locked), now) {
		return nil
	}
	// A text may name this machine's folder by chance, and read the same everywhere.
	if locked = (scrubber{}).canonical(locked); bytes.Equal(s.canonical(locked), now) {
		return nil
	}
	c := comparison{tool: tool.Name}
	before, after := rawjson.Parse(locked), rawjson.Parse(now)
	for _, part := range lockedParts {
		switch was, is := before.Get(part), after.Get(part); {
		case was.Raw == is.Raw:
		case part == "annotations":
			c.add(Change{Kind: Annotations, Place: part, Message: "changed", Diff: diffLines(memberLines(was), memberLines(is))})
		case part == "inputSchema" || part == "outputSchema":
			c.output = part == "outputSchema"
			c.schema(part, was, is)
		default:
			c.text(part, was, is)
		}
	}
	return c.changes
}

type comparison struct {
	tool   string
	output bool // the schema in hand is that of the results
	// trial is set if only the effects are wanted.
	trial   bool
	effects effect
	changes []Change
}

func (c *comparison) add(change Change) {
	change.Tool = c.tool
	c.changes = append(c.changes, change)
}

func (c *comparison) text(place string, was, is gjson.Result) {
	c.add(Change{Kind: Description, Place: place, Message: "changed", Diff: diffLines(was.String(), is.String())})
}

func memberLines(object gjson.Result) string {
	var lines []string
	for key, value := range object.ForEach {
		lines = append(lines, key.Str+": "+value.Raw)
	}
	return strings.Join(lines, "\n")
}

func diffLines(before, after string) []string {
	ended := func(text string) []byte {
		if text == "" {
			return nil
		}
		return []byte(text + "\n")
	}
	_, hunks, _ := strings.Cut(string(diff.Diff("", ended(before), "", ended(after))), "\n@@")
	var lines []string
	for line := range strings.SplitSeq(hunks, "\n") {
		if strings.HasPrefix(line, "-") || strings.HasPrefix(line, "+") {
			lines = append(lines, line[:1]+" "+visible(line[1:]))
		}
	}
	return lines
}

func visible(line string) string {
	var out strings.Builder
	for _, r := range line {
		if redact.IsInvisible(r) {
			fmt.Fprintf(&out, "<%U>", r)
		} else {
			out.WriteRune(r)
		}
	}
	return redact.Printable(out.String())
}

func keysOf(a, b map[string]gjson.Result) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}
