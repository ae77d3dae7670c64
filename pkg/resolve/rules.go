package resolve

import (
	"fmt"
	"maps"
	"slices"

	"mcpctl/pkg/config"
)

type ruleLayer struct {
	scope       config.Scope
	rules       config.Rules
	replaces    bool
	fromProject bool
	// mayApprove is false where "auto" would loosen what the user has.
	mayApprove bool
}

// Decision is the rule in force for a tool, and where it comes from.
type Decision struct {
	Rule config.Rule
	// Scope and Key are the layer and table key that decided; Key is empty if
	// no rule did.
	Scope config.Scope
	Key   string
	// Approval is set if that setting turned the rule into "ask".
	Approval config.Approval

	fromProject bool
}

// Reason words the decision.
func (d Decision) Reason() string {
	switch {
	case d.Approval != "":
		return fmt.Sprintf("ask by approval = %q", d.Approval)
	case d.Key == "":
		return "no rule"
	case config.IsPattern(d.Key):
		return fmt.Sprintf("%s by %q in %s", d.Rule, d.Key, d.Scope)
	}
	return fmt.Sprintf("%s in %s", d.Rule, d.Scope)
}

// Rule is the one check on a tool, for every path by which it can be called.
func (s *Server) Rule(tool Tool) Decision {
	decision := s.WrittenRule(tool.Name)
	needsApproval := s.approval == config.ApprovalAll || s.approval == config.ApprovalWrites && !tool.ReadOnly
	exempt := decision.Rule == config.Auto && !decision.fromProject
	if needsApproval && !exempt && !decision.Rule.Restricts() {
		decision.Rule, decision.Approval = config.Ask, s.approval
	}
	return decision
}

// WrittenRule is what the rule tables alone say of a name, before the
// approval setting.
func (s *Server) WrittenRule(name string) Decision {
	decision := Decision{Rule: config.On}
	for _, layer := range s.rules {
		if layer.replaces && !decision.Rule.Restricts() {
			decision = Decision{Rule: config.On}
		}
		key, ok := layer.rules.Match(name)
		if !ok {
			continue
		}
		rule := layer.rules[key]
		if layer.fromProject {
			// Against a user's "auto", even "on" is a change that needs trust.
			tightens := rule.Restricts() && rule.Compare(decision.Rule) > 0
			if !tightens && (!layer.mayApprove || decision.Rule.Restricts()) {
				continue
			}
		}
		decision = Decision{Rule: rule, Scope: layer.scope, Key: key, fromProject: layer.fromProject}
	}
	return decision
}

// RuleBeneathOff is what would hold for a name if no rule said "off".
func (s *Server) RuleBeneathOff(name string) config.Rule {
	without := Server{rules: slices.Clone(s.rules)}
	for i := range without.rules {
		without.rules[i].rules = maps.Clone(s.rules[i].rules)
		maps.DeleteFunc(without.rules[i].rules, func(_ string, rule config.Rule) bool { return rule == config.Off })
	}
	return without.WrittenRule(name).Rule
}

// HasRules reports whether any tool of the server may be off or need approval.
func (s *Server) HasRules() bool {
	return s.approval == config.ApprovalAll || s.approval == config.ApprovalWrites ||
		slices.ContainsFunc(s.rules, func(layer ruleLayer) bool {
			for _, rule := range layer.rules {
				if rule.Restricts() {
					return true
				}
			}
			return false
		})
}

// IsPinned reports whether a tool stays listed when tools are on demand.
func (s *Server) IsPinned(name string) bool {
	return slices.ContainsFunc(s.Entry.Pinned, func(pattern string) bool { return config.Matches(pattern, name) })
}
