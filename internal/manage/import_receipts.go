package manage

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"mcpctl/internal/state"
	"mcpctl/pkg/config"
)

// People import, then mend and trim the copy, and only then adopt. Without a
// receipt, the host's stale entry would come in again as a second server, free
// of the first one's rules.

// importReceipt is "" for an entry that comes from no host.
func (d *Draft) importReceipt(entry *Incoming, place Place) string {
	if entry.Original == nil {
		return ""
	}
	original := config.Marshal(&config.File{Servers: config.Servers{place.ID: entry.Original}})
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %s", d.Path(place.Scope), place.Scope, original))
	return fmt.Sprintf("%x", sum[:16])
}

func (d *Draft) readImportReceipts() (map[string]bool, error) {
	known, err := d.App.State.Read()
	if err != nil {
		return nil, err
	}
	receipts := make(map[string]bool, len(known.Imported))
	for _, receipt := range known.Imported {
		receipts[receipt] = true
	}
	return receipts, nil
}

func (d *Draft) keepImportReceipts(results []Imported) {
	var receipts []string
	for _, result := range results {
		if result.Incoming.Original != nil && (result.Written() || result.Action == ActionUnchanged) {
			receipts = append(receipts, d.importReceipt(&result.Incoming, result.Place))
		}
	}
	if receipts != nil {
		d.afterFiles = append(d.afterFiles, func(s *state.State) {
			s.Imported = slices.Compact(slices.Sorted(slices.Values(append(s.Imported, receipts...))))
		})
	}
}
