package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/match"
)

// Rule says what may be done with a tool.
type Rule string

// The rules, from the loosest.
const (
	Auto Rule = "auto" // approved in advance
	On   Rule = "on"
	Ask  Rule = "ask" // a person approves each call
	Off  Rule = "off"
)

var rulesByStrictness = []Rule{Auto, On, Ask, Off}

// Values lists the rules.
func (Rule) Values() []string { return []string{"on", "off", "ask", "auto"} }

// Compare is positive if r is stricter than other, and negative if looser.
func (r Rule) Compare(other Rule) int {
	return slices.Index(rulesByStrictness, r) - slices.Index(rulesByStrictness, other)
}

// Restricts reports whether r is stricter than having no rule.
func (r Rule) Restricts() bool { return r == Ask || r == Off }

// Rules are one layer's rules by tool name or pattern.
type Rules map[string]Rule

// Match returns the key that decides for a tool: its exact name, else the
// longest pattern, with a tie going to the stricter rule.
func (rules Rules) Match(tool string) (key string, ok bool) {
	if _, ok := rules[tool]; ok {
		return tool, true
	}
	for pattern, rule := range rules {
		if !IsPattern(pattern) || !Matches(pattern, tool) {
			continue
		}
		if !ok || cmp.Or(len(pattern)-len(key), rule.Compare(rules[key]), strings.Compare(key, pattern)) > 0 {
			key, ok = pattern, true
		}
	}
	return key, ok
}

// Patterns returns the rules whose keys are patterns.
func (rules Rules) Patterns() Rules {
	var patterns Rules
	for key, rule := range rules {
		if IsPattern(key) {
			patterns = merged(patterns, Rules{key: rule})
		}
	}
	return patterns
}

// IsPattern reports whether name holds * (any text) or ? (one character).
func IsPattern(name string) bool { return strings.ContainsAny(name, "*?") }

// Matches reports whether name equals pattern or fits it.
func Matches(pattern, name string) bool {
	return pattern == name || match.Match(name, pattern)
}
