package main

import (
	"fmt"
	"strings"
	"testing"

	"mcpctl/internal/testkit"
)

func TestListsShowTheDaemonsState(t *testing.T) {
	t.Parallel()
	h := homeWithDaemon(t)
	h.Config(shellEntry("s", "until test -e up; do sleep 0.05; done; exec stub -era both") + "start_timeout = \"5m\"\nidle_timeout = \"200ms\"\n")
	await := func(status string) {
		testkit.Eventually(t, "it is "+status, func() bool {
			return h.Must("servers", "list", "--json").Get("servers.0.status").Str == status && h.Must("servers", "show", "s", "--json").Get("status").Str == status
		})
	}
	await("untested")
	wantText(t, daemonPID(h), "0")
	h.Start(h.Command("mcpctl", "tools", "call", "s", "count"))
	await("connecting")
	h.Write("up", "")
	await("idle")

	pid := daemonPID(h)
	h.Exec(h.Command("sh", "-c", "kill -STOP "+pid))
	await("connected")
	h.Exec(h.Command("sh", "-c", "kill -CONT "+pid))
}

func TestARestartUnderACallSaysSo(t *testing.T) {
	t.Parallel()
	h := homeWithDaemon(t)
	h.Config(stubEntry("s", "-log", h.Work+"/log") + stubEntry("twin", "-log", h.Work+"/log"))
	ended := make(chan testkit.Result)
	go func() { ended <- h.Run("", "tools", "call", "s", "sleep", "n=600000") }()
	testkit.Eventually(t, "the call arrives", func() bool { return strings.Contains(h.Read("log"), `"sleep"`) })
	h.Must("tools", "call", "twin", "count")
	h.Must("daemon", "restart", "s")
	result := <-ended
	wantPart(t, fmt.Sprint(result.Code, " ", result.Stderr), "1 error: server s: it was stopped or restarted", "may or may not have run")
}

func TestTheDaemonNamesAnEarlierProcessThatMayBeInTheWay(t *testing.T) {
	t.Parallel()
	h := homeWithDaemon(t)
	h.Config(exclusiveEntry("s", ""))
	count(h)
	h.Config(exclusiveEntry("s", "-extras"))
	wantPart(t, h.Run("", "tools", "call", "s", "count").Stderr, "in use", "`mcpctl daemon stop`")
}

func TestADaemonThatCannotStartPointsToOnce(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	h.Config(stubEntry("s"))
	h.Write(h.Dir+"/.local/state/mcpctl/locks", "a file in the folder's place")
	wantPart(t, h.Run("", "tools", "call", "s", "count").Stderr, "the daemon cannot be used", "--once")
	wantText(t, count(h, "--once"), "1")
}

func TestArgumentsPastTheLimitAreRefused(t *testing.T) {
	t.Parallel()
	h := homeWithDaemon(t)
	h.Config(stubEntry("s"))
	h.Write("half", strings.Repeat("x", 33<<20))
	result := h.Run("", "tools", "call", "s", "write", "text=@half", "path=@half", "--no-check")
	wantPart(t, fmt.Sprint(result.Code, " ", result.Stderr), "2 error", "limit of 64 MiB")
}
