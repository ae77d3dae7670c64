package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"mcpctl/internal/app"
	"mcpctl/internal/home"
	"mcpctl/internal/process"
)

// The daemon holds the owner lock for as long as it holds the socket. So a free
// lock means that the socket is stale, and a held one that the pid file is true.
func ownerLock(paths home.Paths) *flock.Flock {
	return flock.New(filepath.Join(daemonDir(paths), "owner.lock"))
}

func daemonDir(paths home.Paths) string { return filepath.Join(paths.State, daemonFolder()) }

// reach returns a connection to a current daemon, which it starts if need be.
func reach(ctx context.Context, a *app.App) (*daemonConn, error) {
	d, firstErr := dialDaemon(a, greetingLimit)
	if firstErr == nil && !d.outdated() {
		return d, d.usable()
	} else if firstErr == nil {
		_ = d.Close()
	}
	suspect := readPID(a.Paths)
	unlock, err := a.Locks.Lock(daemonDir(a.Paths))
	if err != nil {
		return nil, err
	}
	defer unlock()

	// Someone else may have seen to it while we waited for the lock.
	if err = firstErr; !errors.Is(err, errHung) || readPID(a.Paths) != suspect {
		d, err = dialDaemon(a, greetingLimit)
	}
	switch {
	case err == nil && !d.outdated():
		return d, d.usable()
	case err == nil:
		_, _ = d.exchange(ctx, order{Verb: verbRetire})
		_ = d.Close()
	case errors.Is(err, errHung):
		kill(a.Paths)
	}
	if err := spawn(a); err != nil {
		return nil, err
	}
	return dialDaemon(a, greetingLimit)
}

// The pid is in the name of an empty file, which a full disk still has room for.
const pidPrefix = "pid."

func pidFiles(paths home.Paths) []string {
	entries, _ := os.ReadDir(daemonDir(paths))
	var names []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), pidPrefix) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// recordPID may fail: only killing a daemon that hangs needs the file.
func recordPID(paths home.Paths) {
	forgetPID(paths)
	_ = os.WriteFile(filepath.Join(daemonDir(paths), pidPrefix+strconv.Itoa(os.Getpid())), nil, 0o600)
}

func forgetPID(paths home.Paths) {
	for _, name := range pidFiles(paths) {
		_ = os.Remove(filepath.Join(daemonDir(paths), name))
	}
}

func readPID(paths home.Paths) (pid int) {
	if names := pidFiles(paths); len(names) == 1 {
		pid, _ = strconv.Atoi(strings.TrimPrefix(names[0], pidPrefix))
	}
	return pid
}

// kill ends a daemon that cannot be spoken to. Its reaper ends its servers.
func kill(paths home.Paths) {
	lock := ownerLock(paths)
	defer lock.Close()
	if free, err := lock.TryLock(); free || err != nil {
		return
	}
	if daemon, err := os.FindProcess(readPID(paths)); err == nil && daemon.Pid > 1 {
		_ = daemon.Kill()
	}
}

const startLimit = 15 * time.Second

// spawn returns when the daemon listens. Its only tie to this process is a
// pipe for that news, so it never holds the caller's own pipes open.
func spawn(a *app.App) error {
	self, err := process.Self()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(daemonDir(a.Paths), 0o700); err != nil {
		return err
	}
	cmd := exec.Command(self, "daemon", "run")
	cmd.Dir = daemonDir(a.Paths)
	cmd.Env = slices.DeleteFunc(slices.Clone(a.Environ), func(pair string) bool {
		return strings.HasPrefix(pair, process.MarkVariable+"=") || strings.HasPrefix(pair, "MCPCTL_SECRET_")
	})
	if a.Paths.Portable {
		cmd.Env = append(cmd.Env, "MCPCTL_HOME="+filepath.Dir(a.Paths.State)) // it may have been relative
	}
	process.Detach(cmd)
	news, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	defer func() { go func() { _ = cmd.Wait() }() }()
	defer time.AfterFunc(startLimit, func() { _ = cmd.Process.Kill() }).Stop()
	if said, _ := io.ReadAll(news); string(said) != readyLine {
		return fmt.Errorf("it did not start: %s", cmp.Or(strings.TrimSpace(string(said)), "it gave no reason"))
	}
	return nil
}

// Stop ends the daemon and its servers, and returns when they are gone.
func Stop(ctx context.Context, a *app.App) (wasRunning bool, err error) {
	if _, err := os.Stat(daemonDir(a.Paths)); err != nil {
		return false, nil
	}
	unlock, err := a.Locks.Lock(daemonDir(a.Paths))
	if err != nil {
		return false, err
	}
	defer unlock()
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	status, err := command(ctx, a, order{Verb: verbStop})
	if wasRunning = err != nil || status.Running; err != nil {
		kill(a.Paths)
	}
	// Whatever a killed daemon left goes under its lock.
	ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), startLimit)
	defer cancel()
	lock := ownerLock(a.Paths)
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return wasRunning, fmt.Errorf("the daemon did not stop: %w", err)
	}
	removeTraces(a.Paths)
	return wasRunning, nil
}

func removeTraces(paths home.Paths) {
	forgetPID(paths)
	if address, err := socketAddress(paths, false); err == nil {
		removeSocket(address)
	}
}
