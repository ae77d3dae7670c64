package search

import (
	"bytes"

	"mcpctl/internal/rawjson"
	"mcpctl/pkg/resolve"
)

// The start of a parameter's description says what it is; the rest, how to write it.
const longestDetail = 100

// describe reads a tool's definition in one pass. Asking gjson for each part
// takes longer than all the rest of a search over thousands of tools.
func describe(tool *resolve.PlannedTool) Document {
	const inTool, inProperties, inProperty = 1, 3, 4
	document := Document{Name: tool.Name, Group: tool.Server.ID}
	names, details := make([]byte, 0, 256), make([]byte, 0, 1024)
	var keys [inProperty + 1][]byte // the last key at each depth of objects
	depth := 0
	for raw, at := tool.Raw, 0; at < len(raw); at++ {
		switch raw[at] {
		case '{':
			depth++
		case '}':
			depth--
		case '"':
			quoted := raw[at:endOfString(raw, at)]
			if at += len(quoted) - 1; depth < inTool || depth > inProperty {
				continue
			}
			ofParameter := string(keys[inTool]) == `"inputSchema"` && string(keys[inTool+1]) == `"properties"`
			switch key := keys[depth]; {
			case bytes.HasPrefix(bytes.TrimSpace(raw[at+1:]), []byte(":")):
				if keys[depth] = quoted; ofParameter && depth == inProperties {
					names = append(append(names, unquote(quoted)...), ' ')
				}
			case depth == inTool && string(key) == `"description"`:
				document.Description = unquote(quoted)
			case ofParameter && depth == inProperty && (string(key) == `"description"` || string(key) == `"enum"`):
				text := unquote(quoted)
				details = append(append(details, text[:min(len(text), longestDetail)]...), ' ')
			}
		}
	}
	document.Parameters, document.Details = string(names), string(details)
	return document
}

// endOfString finds the end of the string that starts here, in valid JSON.
func endOfString(raw []byte, start int) int {
	for end := start + 1; ; {
		end += bytes.IndexByte(raw[end:], '"') + 1
		escaped := false
		for i := end - 2; raw[i] == '\\'; i-- {
			escaped = !escaped
		}
		if !escaped {
			return end
		}
	}
}

func unquote(quoted []byte) string { return rawjson.Parse(quoted).Str }
