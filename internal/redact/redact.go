// Package redact makes text from servers and files safe to show.
package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"
)

// Mask stands in for a secret value.
const Mask = "***"

// Masking anything shorter would garble ordinary words.
const shortestSecret = 4

// Redactor masks known secret values. The zero value masks nothing.
type Redactor struct{ known *atomic.Pointer[known] }

type known struct {
	secrets  []string
	replacer *strings.Replacer // nil if there is nothing to replace
}

// New returns a Redactor for the values, for each of their lines, and for the
// encodings in which a server is likely to echo them.
func New(secrets ...string) Redactor {
	r := Redactor{new(atomic.Pointer[known])}
	r.known.Store(&known{slices.Clip(secrets), replacerFor(secrets)})
	return r
}

// Add makes a Redactor from New, and every copy of it, mask one more value.
func (r Redactor) Add(secret string) {
	for old := r.known.Load(); !slices.Contains(old.secrets, secret); old = r.known.Load() {
		secrets := slices.Clip(append(old.secrets, secret))
		r.known.CompareAndSwap(old, &known{secrets, replacerFor(secrets)})
	}
}

// Secrets returns the values that are masked.
func (r Redactor) Secrets() []string {
	if r.known == nil {
		return nil
	}
	return r.known.Load().secrets
}

func replacerFor(secrets []string) *strings.Replacer {
	var forms []string
	for _, secret := range secrets {
		if len(secret) < shortestSecret {
			continue
		}
		quoted, _ := json.Marshal(secret)
		goQuoted := strconv.Quote(secret)
		forms = append(forms, secret, string(quoted[1:len(quoted)-1]), goQuoted[1:len(goQuoted)-1],
			url.QueryEscape(secret), url.PathEscape(secret), base64.RawStdEncoding.EncodeToString([]byte(secret)))
		if decoded, err := url.PathUnescape(secret); err == nil {
			forms = append(forms, decoded)
		}
		for line := range strings.Lines(secret) {
			forms = append(forms, strings.TrimSpace(line))
		}
	}
	// Longest first, so that a secret containing another is masked whole.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, form := range slices.Compact(forms) {
		if len(form) >= shortestSecret {
			pairs = append(pairs, form, Mask)
		}
	}
	if pairs == nil {
		return nil
	}
	return strings.NewReplacer(pairs...)
}

// String returns text with every known secret masked.
func (r Redactor) String(text string) string {
	if r.known == nil || r.known.Load().replacer == nil {
		return text
	}
	return r.known.Load().replacer.Replace(text)
}

// Printable escapes what a terminal would act on or hide, but for new lines
// and tabs.
func Printable(text string) string {
	if !strings.ContainsFunc(text, isUnsafe) {
		return text
	}
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if isUnsafe(r) && r != utf8.RuneError {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Line is Printable for a place that holds one line.
func Line(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	return Printable(strings.Join(strings.Fields(text), " "))
}

func isUnsafe(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' && r != '\n' && r != '\t' || r == 0x7f
	}
	const zeroWidthJoiner = '\u200d' // part of many emoji
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) && r != zeroWidthJoiner
}
