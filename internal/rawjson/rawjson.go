// Package rawjson reads and edits JSON without decoding it, so that unknown
// fields, key order and big numbers pass through untouched.
package rawjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"

	"mcpctl/internal/textfile"
)

// The errors of Check.
var (
	ErrInvalid = errors.New("not valid JSON")
	ErrTooDeep = errors.New("nested deeper than the limit of 200 levels")
)

// Check must pass before anything else here is used on outside data.
func Check(data []byte) error {
	if tooDeep(data) {
		return ErrTooDeep
	}
	if !gjson.Valid(view(data)) {
		return ErrInvalid
	}
	return nil
}

func tooDeep(data []byte) bool {
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) <= textfile.MaxDepth {
		return false
	}
	depth := 0
	for i := 0; i < len(data) && depth <= textfile.MaxDepth; i++ {
		switch data[i] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		}
	}
	return depth > textfile.MaxDepth
}

// view spares gjson a copy of data, which no one may change afterwards.
func view(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// Parse returns data as a gjson value that shares its memory.
func Parse(data []byte) gjson.Result { return gjson.Parse(view(data)) }

// Get returns the value at a gjson path, sharing data's memory.
func Get(data []byte, path string) gjson.Result { return gjson.Get(view(data), path) }

// Bytes returns a value's JSON, for reading only.
func Bytes(value gjson.Result) json.RawMessage {
	if value.Raw == "" {
		return nil
	}
	return unsafe.Slice(unsafe.StringData(value.Raw), len(value.Raw))
}

// Items returns the elements of an array, and nothing for any other value.
func Items(data []byte) []json.RawMessage {
	var items []json.RawMessage
	if array := Parse(data); array.IsArray() {
		for _, item := range array.ForEach {
			items = append(items, Bytes(item))
		}
	}
	return items
}

// Array joins values into an array.
func Array(items []json.RawMessage) json.RawMessage {
	size := 2
	for _, item := range items {
		size += len(item) + 1
	}
	out := append(make([]byte, 0, size), '[')
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, item...)
	}
	return append(out, ']')
}

// String encodes text.
func String(text string) json.RawMessage { return AppendString(make([]byte, 0, len(text)+2), text) }

// AppendString appends the encoding of text to out.
func AppendString(out []byte, text string) []byte {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return append(out, Marshal(text)...)
	}
	return append(append(append(out, '"'), text...), '"')
}

// Marshal encodes a value of mcpctl's own making, leaving <, > and & as they are.
func Marshal(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // only a type that JSON cannot hold gets here
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// Object is a JSON object's members, in order. Its methods never change it.
type Object []Member

// Member is one key and its raw value.
type Member struct {
	Key   string
	Value json.RawMessage
}

// ParseObject splits an object. Any other value gives no members.
func ParseObject(data []byte) Object {
	parsed := Parse(data)
	if !parsed.IsObject() {
		return nil
	}
	object := make(Object, 0, 6)
	for key, value := range parsed.ForEach {
		object = append(object, Member{key.Str, Bytes(value)})
	}
	return object
}

// Get returns a member's value or nil. As in most parsers, the last one wins.
func (o Object) Get(key string) json.RawMessage {
	for _, member := range slices.Backward(o) {
		if member.Key == key {
			return member.Value
		}
	}
	return nil
}

// Text returns a member that is a string, or "".
func (o Object) Text(key string) string { return Parse(o.Get(key)).Str }

// Object returns a member that is an object, or nil.
func (o Object) Object(key string) Object { return ParseObject(o.Get(key)) }

// With sets a member in its place, or at the end; nil removes it. Repeats of
// the key go too, in any case, since a parser down the line might prefer them.
func (o Object) With(key string, value json.RawMessage) Object {
	out := make(Object, 0, len(o)+1)
	for _, member := range o {
		if !strings.EqualFold(member.Key, key) {
			out = append(out, member)
		} else if value != nil {
			out, value = append(out, Member{key, value}), nil
		}
	}
	if value != nil {
		out = append(out, Member{key, value})
	}
	return out
}

// WithObject is With for an object, which is left out when it is empty.
func (o Object) WithObject(key string, value Object) Object {
	if len(value) == 0 {
		return o.With(key, nil)
	}
	return o.With(key, value.JSON())
}

// Without removes members.
func (o Object) Without(keys ...string) Object {
	return slices.DeleteFunc(slices.Clone(o), func(member Member) bool { return slices.Contains(keys, member.Key) })
}

// JSON encodes the object.
func (o Object) JSON() json.RawMessage {
	size := 2
	for _, member := range o {
		size += len(member.Key) + len(member.Value) + 4
	}
	out := append(make([]byte, 0, size), '{')
	for i, member := range o {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(AppendString(out, member.Key), ':'), member.Value...)
	}
	return append(out, '}')
}
