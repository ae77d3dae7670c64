package rawjson

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	_ "mcpctl/internal/testkit/seeded"
)

// checkAgainstStandard takes encoding/json as the judge.
func checkAgainstStandard(t rapid.TB, data []byte) {
	err := Check(data)
	if !errors.Is(err, ErrTooDeep) && (err == nil) != json.Valid(data) {
		t.Fatalf("%q: %v", data, err)
	}
	var want, got map[string]json.RawMessage
	// Parsers differ on half a surrogate pair in a key.
	if err != nil || !utf8.Valid(data) || strings.Contains(strings.ToLower(string(data)), `\ud`) || json.Unmarshal(data, &want) != nil || want == nil {
		return
	}
	object := ParseObject(data)
	for key, value := range want {
		if string(object.Get(key)) != string(value) {
			t.Fatalf("%q: %q is %s", data, key, object.Get(key))
		}
	}
	maps.DeleteFunc(want, func(key string, _ json.RawMessage) bool { return strings.EqualFold(key, "a") })
	want["a"] = json.RawMessage("[1]")
	edited := object.With("a", Array(Items([]byte(" [ 1 ] ")))).JSON()
	if err := json.Unmarshal(edited, &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("%q became %s", data, edited)
	}
}

func TestObjectsAgreeWithEncodingJSON(t *testing.T) {
	key := rapid.SampledFrom([]string{`"a"`, `"A"`, `"\u0061"`, `"b.c"`, `"\"\\"`, `""`, `"é"`})
	value := rapid.SampledFrom([]string{"9007199254740993", "-1.0E+2", "null", "true", `"}\""`, `{"a": [1, "]"]}`, "[ ]", "01", "tru"})
	member := rapid.Custom(func(t *rapid.T) string { return key.Draw(t, "key") + " :\n" + value.Draw(t, "value") })
	rapid.Check(t, func(t *rapid.T) {
		checkAgainstStandard(t, []byte(" {"+strings.Join(rapid.SliceOfN(member, 0, 4).Draw(t, "members"), "\t,")+"}\n"))
	})
}

func FuzzObject(f *testing.F) {
	f.Add([]byte(`{"a":1,"A":{"b":[1e3,"\u00e9"]},"a":null}`))
	f.Fuzz(func(t *testing.T, data []byte) { checkAgainstStandard(t, data) })
}

func TestStringsDecodeToThemselves(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var got string
		if text := rapid.String().Draw(t, "text"); json.Unmarshal(String(text), &got) != nil || got != text {
			t.Fatalf("%q is written as %s", text, String(text))
		}
	})
}

func TestDepthLimit(t *testing.T) {
	nested := func(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }
	for text, want := range map[string]error{nested(200): nil, nested(201): ErrTooDeep, `"\"` + nested(300) + `"`: nil, "[" + strings.Repeat("[],", 300) + "1]": nil} {
		if err := Check([]byte(text)); !errors.Is(err, want) {
			t.Errorf("%.20s of length %d: %v", text, len(text), err)
		}
	}
}
