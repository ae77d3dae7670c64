package cli

import (
	"cmp"
	"reflect"

	"github.com/spf13/pflag"

	"mcpctl/pkg/config"
	"mcpctl/pkg/problem"
)

// oauthFlags set the common keys of an entry's oauth table.
type oauthFlags struct{ config.OAuth }

func (f *oauthFlags) addTo(flags *pflag.FlagSet) {
	flags.StringVar(&f.ClientID, "client-id", "", "the `id` of an OAuth client that you registered")
	flags.StringVar(&f.ClientSecret, "client-secret", "", "that client's `secret`, best as '${secret:NAME}'")
	flags.IntVar(&f.CallbackPort, "callback-port", 0, "the `port` in that client's redirect address, http://localhost:PORT/callback")
	flags.StringSliceVar(&f.Scopes, "oauth-scope", nil, "ask for this `scope` at login, in place of the server's suggestion")
	flags.StringVar((*string)(&f.Grant), "grant", "", "the OAuth `grant`: authorization_code, or client_credentials for CI")
}

func (f *oauthFlags) applyTo(entry *config.Server, given func(flag string) bool) error {
	changed := *cmp.Or(entry.OAuth, &config.OAuth{})
	for flag, set := range map[string]func(){
		"client-id":     func() { changed.ClientID = f.ClientID },
		"client-secret": func() { changed.ClientSecret = f.ClientSecret },
		"callback-port": func() { changed.CallbackPort = f.CallbackPort },
		"oauth-scope":   func() { changed.Scopes = append([]string(nil), f.Scopes...) },
		"grant":         func() { changed.Grant = f.Grant },
	} {
		if given(flag) {
			set()
			changed.Disabled, entry.OAuth = false, &changed
		}
	}
	switch {
	case entry.OAuth != &changed:
	case reflect.ValueOf(changed).IsZero():
		entry.OAuth = nil
	case entry.Command != "":
		return problem.Invalidf("the OAuth flags are for a server with a URL").WithHint("give a local program its credential with --env NAME=VALUE")
	}
	return oneOf("--grant", string(f.Grant), f.Grant.Values()...)
}
