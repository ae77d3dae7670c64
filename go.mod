module mcpctl

go 1.26.8

require (
	github.com/agnivade/levenshtein v1.2.2
	github.com/gofrs/flock v0.13.2
	github.com/mark3labs/mcp-go v1.10.0
	github.com/pelletier/go-toml/v2 v2.4.3
	github.com/tidwall/gjson v1.22.1
	github.com/tidwall/match v1.2.2
	golang.org/x/sys v0.51.0
	golang.org/x/text v0.45.0
)

require (
	github.com/google/jsonschema-go v0.4.2 // indirect
	github.com/rogpeppe/go-internal v1.16.0 // indirect
	github.com/spf13/cast v1.7.1 // indirect
	github.com/tidwall/pretty v1.3.2 // indirect
	github.com/yosida95/uritemplate/v3 v3.0.2 // indirect
	go.yaml.in/yaml/v3 v3.0.6 // indirect
)
