package safefile

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

// keepAccess copies the original's access list. A rename would leave the file
// with its folder's, and so undo whatever the user had restricted.
func keepAccess(temp *os.File, original string, _ fs.FileInfo) {
	descriptor, err := windows.GetNamedSecurityInfo(original, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil || descriptor == nil {
		return // the file system may have no such lists
	}
	var inheritance windows.SECURITY_INFORMATION = windows.UNPROTECTED_DACL_SECURITY_INFORMATION
	if control, _, _ := descriptor.Control(); control&windows.SE_DACL_PROTECTED != 0 {
		inheritance = windows.PROTECTED_DACL_SECURITY_INFORMATION
	}
	if list, _, err := descriptor.DACL(); err == nil && list != nil {
		_ = windows.SetNamedSecurityInfo(temp.Name(), windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION|inheritance, nil, nil, list, nil)
	}
}

// isBusy reports a rename that failed because a reader, often a virus scanner,
// has the file open, or a read that failed because a rename is under way.
func isBusy(err error) bool {
	return errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
}
