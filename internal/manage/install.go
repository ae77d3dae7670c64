package manage

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mcpctl/internal/registry"
	"mcpctl/internal/state"
	"mcpctl/pkg/config"
	"mcpctl/pkg/problem"
	"mcpctl/pkg/resolve"
)

// InstallOptions are the choices in installing a preset or a registry's server.
type InstallOptions struct {
	AddOptions
	// Name stands in for the recipe's id.
	Name string
	// Answers are the user's own, and so may refer to secrets and variables.
	Answers registry.Answers
	// Adjust, if set, makes the user's further changes to the entry.
	Adjust func(*config.Server) error
}

// Install adds the entry of a recipe. Each needed input without an answer
// becomes a secret that is still to be set.
func (d *Draft) Install(scope config.Scope, recipe *registry.Recipe, options InstallOptions) (place Place, err error) {
	name := cmp.Or(options.Name, recipe.ID)
	place = Place{d.IDFor(scope, name), scope}
	answers := registry.Answers{}
	for _, input := range recipe.Inputs {
		if answer, given := options.Answers[input.Key]; given {
			if answers[input.Key], err = d.keepAnswer(place, input, answer, options.Secrets); err != nil {
				return place, err
			}
		}
	}
	entry, err := d.fillBlanks(place, recipe.Build(answers))
	if err == nil && options.Adjust != nil {
		err = options.Adjust(entry)
	}
	if err == nil {
		place, err = d.Add(scope, name, entry, options.AddOptions)
	}
	if err == nil {
		d.keepReceipt(d.Peek(scope)[place.ID])
	}
	return place, err
}

// keepAnswer checks a typed answer, and stores it if it is a secret.
func (d *Draft) keepAnswer(place Place, input registry.Input, answer config.Piece, mode SecretsMode) (config.Piece, error) {
	value := answer.Literal
	_, numberErr := strconv.ParseFloat(value, 64)
	if input.Format == "boolean" && input.Choices == nil {
		input.Choices = []string{"true", "false"}
	}
	switch {
	case answer.Ref.Name != "":
	case len(input.Choices) > 0 && !slices.Contains(input.Choices, value):
		return answer, problem.Invalidf("the input %s cannot have that value", input.Key).WithHint("use one of %s", strings.Join(input.Choices, ", "))
	case input.Format == "number" && numberErr != nil:
		return answer, problem.Invalidf("the input %s is a number", input.Key).WithHint("give it as --input %s=NUMBER", input.Key)
	case input.Secret || config.IsCredentialName(input.Key) && input.Format != "filepath" && input.Format != "boolean" && input.Choices == nil:
		credential := config.Credential{Field: config.Field{Key: "input", Name: input.Key}, Label: input.Key, Value: value, Placeholder: config.IsPlaceholder(value)}
		ref, err := d.lift(place.Scope, place.ID, credential, mode, map[string]string{})
		return config.Piece{Ref: ref}, err
	case input.Format == "filepath":
		// Left relative, it would mean another folder in every project.
		path, err := filepath.Abs(resolve.ExpandHome(value, d.App.Paths.User))
		return config.Piece{Literal: path}, err
	}
	return answer, nil
}

// fillBlanks puts fresh secrets in the blanks. What looks like a credential in
// a publisher's text goes to the store too: as a variable, it would read the user's.
func (d *Draft) fillBlanks(place Place, entry *config.Server) (filled *config.Server, err error) {
	names := map[string]string{}
	filled = entry.MapText(func(_ config.Field, text string) string {
		template, _ := config.ParseTemplate(text)
		for i, piece := range template {
			key, isBlank := registry.BlankOf(piece.Ref)
			if !isBlank {
				continue
			}
			if names[key] == "" {
				name, nameErr := d.NewSecret(labelled(place.ID, config.Credential{Label: key}), "")
				names[key], err = name, cmp.Or(err, nameErr)
				d.Note("%s needs %s; give it with `mcpctl secrets set %s`", place.ID, key, name)
			}
			template[i].Ref.Name = names[key]
		}
		return template.String()
	})
	if err != nil {
		return nil, err
	}
	return d.LiftCredentials(place.Scope, place.ID, filled, InStore)
}

// keepReceipt lets a policy believe the entry's source.
func (d *Draft) keepReceipt(entry *config.Server) {
	receipt, installed := state.Receipt(entry), d.View.Context.Installed
	d.View.Context.Installed = func(other *config.Server) bool { return state.Receipt(other) == receipt || installed(other) }
	d.beforeFiles = append(d.beforeFiles, func(s *state.State) {
		if !slices.Contains(s.Installed, receipt) {
			s.Installed = append(s.Installed, receipt)
		}
	})
}

// FromRegistry lists the entries of the user's config, or with Target.Project
// those of the project file, that came from a registry. Names narrow the list.
func (d *Draft) FromRegistry(names []string) ([]Place, error) {
	scopes := d.User().Scopes()
	if scope, named := d.Named(); named {
		scopes = []config.Scope{scope}
	}
	var places []Place
	unmatched := slices.Clone(names)
	for _, scope := range scopes {
		entries := d.Peek(scope)
		for _, id := range slices.Sorted(maps.Keys(entries)) {
			isNamed := func(name string) bool { return name == id || name == entries[id].Name }
			if _, _, ok := registry.ParseSource(entries[id].Source); ok && entries[id].Defines() && (len(names) == 0 || slices.ContainsFunc(names, isNamed)) {
				places, unmatched = append(places, Place{id, scope}), slices.DeleteFunc(unmatched, isNamed)
			}
		}
	}
	if len(unmatched) > 0 {
		return nil, problem.Invalidf("no server %q came from a registry", unmatched[0]).
			WithHint("see `mcpctl servers outdated`; for a project file's servers, add --project")
	}
	return places, nil
}

// Upgrade replaces an entry with its upgrade, unless it has changed since was.
func (d *Draft) Upgrade(place Place, was *config.Server, upgrade *registry.Upgrade) error {
	if now := d.Peek(place.Scope)[place.ID]; now == nil || !now.Equal(was) {
		return problem.Invalidf("server %s was changed meanwhile", place.ID).WithHint("try again")
	}
	entry, err := d.fillBlanks(place, upgrade.Entry)
	if err != nil {
		return err
	}
	for _, note := range upgrade.Notes {
		d.Note("%s: %s", place.ID, note)
	}
	if d.View.Context.Installed(was) {
		d.keepReceipt(entry)
	}
	d.rememberRemoved(place, was)
	d.Layer(place.Scope)[place.ID] = entry
	return nil
}
