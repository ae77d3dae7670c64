package secrets

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"

	"mcpctl/internal/home"
)

func TestTheKeysPlaceIsChosenOnce(t *testing.T) {
	withSessionBus := func(name string) string { return map[string]string{"DBUS_SESSION_BUS_ADDRESS": "unused"}[name] }
	save := func(paths home.Paths) error {
		return Open(paths, withSessionBus).Update(func(c *Contents) error {
			c.Secrets["name"] += "x"
			return nil
		})
	}
	saved := func(portable bool) home.Paths {
		paths := home.Paths{Data: t.TempDir(), State: t.TempDir(), Portable: portable}
		if err := errors.Join(save(paths), save(paths)); err != nil {
			t.Fatal(err)
		}
		return paths
	}
	wantPlace := func(paths home.Paths, place Place) {
		t.Helper()
		store := Open(paths, withSessionBus)
		if _, err := os.Stat(store.KeyPath()); store.KeyLocation() != store.describe(place) || (err == nil) != (place == InFile) {
			t.Errorf("the key is in %s, want %s; its file: %v", store.KeyLocation(), place, err)
		}
	}

	keyring.MockInit()
	desktop := saved(false)
	wantPlace(desktop, InKeyring)
	wantPlace(saved(true), InFile)

	keyring.MockInitWithError(errors.New("locked"))
	if err := save(desktop); err == nil || !strings.Contains(err.Error(), "the OS keyring, which cannot be read: locked") {
		t.Errorf("with the keyring locked: %v", err)
	}
	wantPlace(desktop, InKeyring)
	headless := saved(false)

	keyring.MockInit()
	if err := save(headless); err != nil {
		t.Error(err)
	}
	wantPlace(headless, InFile)
}
