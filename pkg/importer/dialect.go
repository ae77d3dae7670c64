package importer

import (
	"time"

	"mcpctl/pkg/config"
)

// syntax is a set of ways to write a reference.
type syntax int

const (
	braces      syntax = 1 << iota // ${V} and ${V:-default}
	dollar                         // $V
	editor                         // ${env:V}, ${input:id}, ${file:path}, ${workspaceFolder} and the like
	openCode                       // {env:V} and {file:path}
	upperDollar                    // $V and %V%, where they can hardly be anything else

	anySyntax = braces | editor | openCode | upperDollar
)

// dialect is what differs between hosts in entries that look alike.
type dialect struct {
	syntax syntax
	// timeoutUnit is zero where the size of the number has to tell.
	timeoutUnit time.Duration
	// bareURL is the transport of a URL without a type. Empty means that the
	// host finds out, as mcpctl does.
	bareURL config.Transport
}

func dialectOf(host string) dialect {
	switch host {
	case "claude":
		return dialect{syntax: braces, timeoutUnit: time.Millisecond}
	case "codex":
		return dialect{bareURL: config.HTTP}
	case "opencode":
		return dialect{syntax: openCode, timeoutUnit: time.Millisecond}
	case "gemini":
		return dialect{syntax: braces | dollar, timeoutUnit: time.Millisecond}
	case "claude-desktop":
		return dialect{}
	case "cursor", "windsurf":
		return dialect{syntax: editor}
	case "vscode":
		return dialect{syntax: editor | braces}
	case "zed":
		return dialect{timeoutUnit: time.Second, bareURL: config.HTTP}
	case "cline":
		return dialect{syntax: editor, timeoutUnit: time.Second, bareURL: config.SSE}
	case "copilot":
		return dialect{syntax: braces | dollar, timeoutUnit: time.Millisecond, bareURL: config.HTTP}
	}
	return dialect{syntax: anySyntax}
}

// transportNamed returns "" for a type that names no one transport.
func transportNamed(name string) config.Transport {
	switch fold(name) {
	case "stdio", "local":
		return config.Stdio
	case "http", "https", "streamablehttp", "streamable", "httpstream", "httpstreamable":
		return config.HTTP
	case "sse":
		return config.SSE
	case "ws", "wss", "websocket":
		return "ws"
	}
	return ""
}
