package gateway

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"maps"
	"slices"

	"mcpctl/internal/app"
	"mcpctl/internal/secrets"
	"mcpctl/pkg/config"
	"mcpctl/pkg/problem"
)

// Holder is whom a bearer token is for. The zero value is whoever started the gateway.
type Holder struct {
	Agent      string
	Unattended bool
}

// SecretName is the secret that holds the token.
func (h Holder) SecretName() string {
	name := "gateway-token"
	if h.Agent != "" {
		name += "." + config.IDFor(h.Agent)
	}
	if h.Unattended {
		name += ".unattended"
	}
	return name
}

// Token returns a holder's token, which it creates if there is none or if
// rotate is set. The environment's, if it has one, is never stored.
func Token(a *app.App, holder Holder, rotate bool) (token string, created bool, err error) {
	name := holder.SecretName()
	if token = a.Getenv(config.SecretVariable(name)); token != "" && rotate {
		return "", false, problem.Invalidf("the token comes from %s", config.SecretVariable(name)).WithHint("change it there")
	} else if token != "" {
		return token, false, nil
	}
	if token, err = a.Secrets.Lookup()(name); err != nil || token != "" && !rotate {
		return token, false, err
	}
	err = a.Secrets.Update(func(contents *secrets.Contents) error {
		if created = rotate || contents.Secrets[name] == ""; created {
			contents.Secrets[name] = "mcpctl_" + rand.Text() + rand.Text()
		}
		token = contents.Secrets[name]
		return nil
	})
	return token, created, err
}

// tokenDigest is looked up in place of a token, so that the time of a look-up
// says nothing about the tokens that exist.
type tokenDigest [sha256.Size]byte

func digestOf(token string) tokenDigest { return sha256.Sum256([]byte(token)) }

// readTokens finds the token of every holder that has one.
func readTokens(a *app.App, view *app.View) (map[tokenDigest]Holder, error) {
	agents := slices.Collect(maps.Keys(view.Layers.User.Agents))
	if project := view.Layers.Project; project != nil {
		agents = slices.AppendSeq(agents, maps.Keys(project.File.Agents))
	}
	// The widest comes first, so that a token used twice gets the narrower holder.
	holders := []Holder{{}}
	for _, agent := range agents {
		holders = append(holders, Holder{agent, false}, Holder{agent, true})
	}
	stored := a.Secrets.Lookup()
	found := map[tokenDigest]Holder{}
	var failure error
	for _, holder := range holders {
		token := a.Getenv(config.SecretVariable(holder.SecretName()))
		if token == "" {
			var err error
			token, err = stored(holder.SecretName())
			failure = cmp.Or(failure, err)
		}
		if token != "" {
			found[digestOf(token)] = holder
		}
	}
	return found, failure
}
