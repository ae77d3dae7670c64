package stub

func fixtureTools() []tool     { return nil }
func fixturePrompts() []object { return nil }
func (r *request) getFixturePrompt(map[string]string) (any, *rpcError) {
	return nil, &rpcError{Code: -32602, Message: "Unknown prompt: " + r.Name}
}
