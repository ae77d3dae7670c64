package deliver

import (
	"strings"

	"mcpctl/internal/docedit"
	"mcpctl/internal/redact"
	"mcpctl/pkg/config"
)

// Masked returns part of a host's config, in any dialect, without its credentials.
func Masked(value any) any { return masked("", value) }

// masked treats each text as a variable of its key's name, and each list as arguments.
func masked(key string, value any) any {
	switch value := value.(type) {
	case docedit.Table:
		out := make(docedit.Table, len(value))
		for i, member := range value {
			out[i] = docedit.Member{Key: member.Key, Value: masked(member.Key, member.Value)}
		}
		return out
	case []any:
		words, out := make([]string, len(value)), make([]any, len(value))
		for i, element := range value {
			words[i], _ = element.(string)
		}
		for i, word := range MaskedWords(words) {
			if out[i] = word; words[i] == "" {
				out[i] = masked(key, value[i])
			}
		}
		return out
	case string:
		if name := strings.Trim(strings.Replace(value, "env:", "", 1), "${}"); strings.HasSuffix(value, "}") && config.ValidVariable(name) {
			return value
		} else if key == "command" || key == "args" { // it may be a whole command line
			return strings.Join(MaskedWords(strings.Split(value, " ")), " ")
		}
		return unescape((&config.Server{Env: map[string]string{key: config.Escape(value)}}).Masked().Env[key])
	case int64:
		if config.IsCredentialName(key) {
			return redact.Mask
		}
	}
	return value
}

// MaskedWords returns arguments without their credentials.
func MaskedWords(words []string) []string {
	server := &config.Server{}
	for _, word := range words {
		server.Args = append(server.Args, config.Escape(word))
	}
	out := server.Masked().Args
	for i, word := range out {
		out[i] = unescape(word)
	}
	return out
}

func unescape(text string) string { return strings.ReplaceAll(text, "$${", "${") }
