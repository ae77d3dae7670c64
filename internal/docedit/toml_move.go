package docedit

import (
	"bytes"
	"slices"
)

// MoveTOML gives a table another path by changing its [headers] where they
// stand, so that it keeps its comments and layout. It returns src if the table
// is not written with headers, or cannot have them at the new path.
func MoveTOML(src []byte, from, to []string) []byte {
	text := bytes.TrimPrefix(src, byteOrderMark)
	node, err := indexTOML(text)
	for _, key := range from {
		if node = node.children[key]; err != nil || node == nil {
			return src
		}
	}
	if node.pair != nil || node.isDotted() {
		return src
	}
	var changes splices
	var rename func(*tomlNode)
	rename = func(node *tomlNode) {
		for _, header := range node.headers {
			changes.replace(span{header.keys[0].start, header.keys[len(from)-1].end}, TOMLKey(to...))
		}
		for _, child := range node.children {
			rename(child)
		}
	}
	rename(node)
	moved := changes.apply(text)
	if _, err := DecodeTOML(moved); err != nil {
		return src
	}
	return slices.Concat(src[:len(src)-len(text)], moved)
}
