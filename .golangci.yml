version: "2"

linters:
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        # Imports run one way: cli, then the features, then app and the stores, then pkg.
        cli-is-on-top:
          files: ["!**/cmd/**", "!**/internal/cli/**", "!**/internal/docgen/**"]
          deny:
            - { pkg: mcpctl/internal/cli, desc: nothing builds on the command line }
            - { pkg: mcpctl/internal/ui, desc: only the command line talks to people }
            - { pkg: github.com/spf13/cobra, desc: flags stay in internal/cli }
        pkg-is-pure:
          files: ["**/pkg/**", "!$test"]
          deny:
            - { pkg: mcpctl/internal/app, desc: pkg reads no user files }
            - { pkg: mcpctl/internal/secrets, desc: pkg reads no user files }
            - { pkg: mcpctl/internal/upstream, desc: pkg starts nothing }
        connection-is-below-app:
          files: ["**/internal/upstream/**", "**/internal/process/**", "**/internal/jsonrpc/**", "**/internal/catalog/**", "**/internal/health/**", "**/internal/link/**"]
          deny:
            - { pkg: mcpctl/internal/app, desc: app builds on the connection }
            - { pkg: mcpctl/internal/gateway, desc: the gateway builds on the connection }
        serving-changes-no-files:
          files: ["**/internal/gateway/**", "**/internal/frontend/**", "**/internal/pool/**"]
          deny:
            - { pkg: mcpctl/internal/manage, desc: built-in tools that change the config come in through gateway.Options }
            - { pkg: mcpctl/internal/hosts, desc: a host is only a resolve.Naming here }
        hosts-are-facts:
          files: ["**/internal/hosts/**", "**/internal/deliver/**", "!$test"]
          deny:
            - { pkg: mcpctl/internal/hostsync, desc: sync builds on the hosts }
            - { pkg: mcpctl/internal/manage, desc: these packages write nothing }
        quick-start:
          files: ["!$test", "!**/cmd/example-server/**", "!**/internal/bench/**"]
          deny:
            - { pkg: github.com/mark3labs/mcp-go/client, desc: it adds 3 ms to the start of every command }
            - { pkg: github.com/mark3labs/mcp-go/server, desc: it adds 3 ms to the start of every command }
  exclusions:
    presets: [std-error-handling, common-false-positives]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [mcpctl]

run:
  build-tags: [e2e]
