package docedit

import (
	"errors"
	"fmt"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"mcpctl/internal/textfile"
)

// ErrTooDeep is a document whose keys and values nest past the limit.
var ErrTooDeep = errors.New("nested deeper than the limit of 200 levels")

// errIrregular is a fault, or an array of tables, both of which go-toml deals with.
var errIrregular = errors.New("not a plain document")

// DecodeTOML gives what toml.Unmarshal gives, but in linear time: that looks
// for duplicates by comparing each key with all the keys before it.
func DecodeTOML(src []byte) (map[string]any, error) {
	root := newTOMLTable(byHeader, 0)
	var parser unstable.Parser
	parser.Reset(src)
	var err error
	for section := root; err == nil && parser.NextExpression(); {
		expression := parser.Expression()
		switch expression.Kind {
		case unstable.KeyValue:
			err = section.assign(expression)
		case unstable.Table:
			section, err = root.open(expression)
		default:
			err = errIrregular
		}
		if keys := expression.Key(); errors.Is(err, ErrTooDeep) && keys.Next() {
			return nil, fmt.Errorf("line %d is %w", parser.Shape(keys.Node().Raw).Start.Line, err)
		}
	}
	if err == nil && parser.Error() == nil {
		return root.values, nil
	}
	var document map[string]any
	err = toml.Unmarshal(src, &document)
	return document, err
}

// tomlOrigin is how a table came to be, which decides how it may be extended.
type tomlOrigin int

const (
	byImplication tomlOrigin = iota
	byHeader
	byDottedKey
)

type tomlTable struct {
	values map[string]any
	tables map[string]*tomlTable // the values that are not closed, as inline tables are
	origin tomlOrigin
	depth  int
}

func newTOMLTable(origin tomlOrigin, depth int) *tomlTable {
	return &tomlTable{values: map[string]any{}, origin: origin, depth: depth}
}

func (t *tomlTable) below(key []byte, origin tomlOrigin) (*tomlTable, error) {
	switch table := t.tables[string(key)]; {
	case table != nil:
		return table, nil
	case t.values[string(key)] != nil:
		return nil, errIrregular
	case t.depth >= textfile.MaxDepth:
		return nil, ErrTooDeep
	case t.tables == nil:
		t.tables = map[string]*tomlTable{}
	}
	table := newTOMLTable(origin, t.depth+1)
	t.tables[string(key)], t.values[string(key)] = table, table.values
	return table, nil
}

func (t *tomlTable) open(header *unstable.Node) (_ *tomlTable, err error) {
	for keys := header.Key(); keys.Next(); {
		if t, err = t.below(keys.Node().Data, byImplication); err != nil {
			return nil, err
		}
	}
	if t.origin != byImplication {
		return nil, errIrregular
	}
	t.origin = byHeader
	return t, nil
}

func (t *tomlTable) assign(pair *unstable.Node) (err error) {
	keys := pair.Key()
	for keys.Next() && !keys.IsLast() {
		if t, err = t.below(keys.Node().Data, byDottedKey); err != nil {
			return err
		}
		if t.origin != byDottedKey {
			return errIrregular
		}
	}
	key := string(keys.Node().Data)
	if t.values[key] != nil {
		return errIrregular
	}
	t.values[key], err = decodeTOMLValue(pair.Value(), t.depth+1)
	return err
}

func decodeTOMLValue(node *unstable.Node, depth int) (any, error) {
	switch kind := node.Kind; {
	case kind == unstable.String:
		return string(node.Data), nil
	case kind == unstable.Bool:
		return node.Data[0] == 't', nil
	case kind != unstable.Array && kind != unstable.InlineTable:
		var number map[string]any
		err := toml.Unmarshal(append([]byte("n="), node.Data...), &number)
		return number["n"], err
	case depth > textfile.MaxDepth:
		return nil, ErrTooDeep
	case kind == unstable.InlineTable:
		table := newTOMLTable(byHeader, depth)
		for pairs := node.Children(); pairs.Next(); {
			if err := table.assign(pairs.Node()); err != nil {
				return nil, err
			}
		}
		return table.values, nil
	}
	list := []any{}
	for items := node.Children(); items.Next(); {
		item, err := decodeTOMLValue(items.Node(), depth+1)
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	return list, nil
}
