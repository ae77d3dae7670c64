package policy

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"mcpctl/pkg/config"
)

// hostPattern is a name, which may have wildcards, or a range of addresses.
type hostPattern struct {
	name      string
	addresses netip.Prefix
	port      string // empty for any
}

func parseHostPattern(text string) (pattern hostPattern, ok bool) {
	if addresses, err := netip.ParsePrefix(text); err == nil {
		return hostPattern{addresses: addresses}, true
	}
	if host, port, err := net.SplitHostPort(text); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil {
			return pattern, false
		}
		text, pattern.port = host, strconv.FormatUint(number, 10)
	}
	if address, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil {
		pattern.addresses = netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen())
		return pattern, true
	}
	pattern.name = strings.TrimSuffix(strings.ToLower(text), ".")
	return pattern, isPlainName(strings.NewReplacer("*", "a", "?", "a").Replace(pattern.name))
}

// isPlainName is false of the spellings that a resolver may take for another
// host: letters outside ASCII, and numbers such as 0x7f.1.
func isPlainName(name string) bool {
	last := name[strings.LastIndex(name, ".")+1:]
	return strings.Trim(last, "0123456789") != "" && !strings.HasPrefix(last, "0x") &&
		strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789.-_") == ""
}

// hostMatcher returns nil for a URL whose host cannot be compared.
func hostMatcher(address string) func(pattern string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil
	}
	name := strings.TrimSuffix(strings.ToLower(parsed.Hostname()), ".")
	port := cmp.Or(strings.TrimLeft(parsed.Port(), "0"), map[string]string{"http": "80", "https": "443"}[parsed.Scheme])
	ip, err := netip.ParseAddr(name)
	if err != nil && !isPlainName(name) {
		return nil
	}
	return func(text string) bool {
		pattern, _ := parseHostPattern(text)
		return (pattern.port == "" || pattern.port == port) &&
			(pattern.addresses.Contains(ip.Unmap().WithZone("")) || pattern.name != "" && config.Matches(pattern.name, name))
	}
}

func (f *File) checkURL(address string) (rule string) {
	if f.Hosts.Allow == nil && len(f.Hosts.Deny) == 0 {
		return ""
	}
	matches := hostMatcher(address)
	if matches == nil {
		return "its host is neither a plain name nor an address, so hosts cannot be checked"
	}
	return f.Hosts.check("hosts", matches, matches)
}

// checkBridgedURL applies only the denials, since most addresses on a command
// line are not those of servers.
func (f *File) checkBridgedURL(address string) (rule string) {
	if matches := hostMatcher(address); matches != nil && slices.ContainsFunc(f.Hosts.Deny, matches) {
		return f.checkURL(address)
	}
	return ""
}
