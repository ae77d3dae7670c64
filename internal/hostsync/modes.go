package hostsync

import (
	"maps"
	"slices"
	"strings"

	"mcpctl/internal/hosts"
	"mcpctl/internal/shellwords"
	"mcpctl/pkg/problem"
	"mcpctl/pkg/resolve"
)

// checkChangeOfMode refuses to go between the gateway and direct entries while
// the host restricts a tool that mcpctl does not. The change renames every tool,
// and the host's rule would silently stop matching.
func (p *Plan) checkChangeOfMode(plan *resolve.Plan) error {
	if p.options.Mode != Write || p.options.Force || p.last.Direct == p.next.Direct || p.last.Files[p.file] == nil {
		return nil
	}
	written, scan := byKey(p.last.Files[p.file].Items), p.Host.Scan(p.env)
	for _, entry := range scan.Entries {
		if _, ours := written[item{Path: entry.Path}.key()]; !ours || entry.File != p.file {
			continue
		}
		rules := scan.AddedRules(entry)
		for _, key := range slices.Sorted(maps.Keys(rules)) {
			servers, tool := restrictedBy(plan, entry, key)
			for _, server := range servers {
				if rule := rules[key]; rule.Restricts() && server.Selected && rule.Compare(server.WrittenRule(tool).Rule) > 0 {
					return problem.Invalidf("%s has its own rule %q for %s/%s, which would stop matching in the other kind of sync", p.Host.Title, rule, server.ID, tool).
						WithHint("keep it with `%s`, or drop it with --force", shellwords.Join([]string{"mcpctl", "tools", "set", server.ID, tool, string(rule)}))
				}
			}
		}
	}
	return nil
}

// restrictedBy returns what a rule for one of our entries speaks of.
func restrictedBy(plan *resolve.Plan, entry *hosts.Entry, key string) (servers []*resolve.Server, tool string) {
	id := entry.Name
	if id == hosts.GatewayName {
		if key == "*" {
			return plan.Servers, key
		}
		id, key, _ = strings.Cut(key, "__")
	}
	if server := plan.Lookup(id); server != nil && key != "" {
		servers = append(servers, server)
	}
	return servers, key
}
