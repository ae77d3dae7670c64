package safefile

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

func keepOwner(*os.File, fs.FileInfo) {}

// isBusy reports a rename that failed because a reader, often a virus
// scanner, has the file open.
func isBusy(err error) bool {
	return errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
}
