package process

import "os"

// Pollable leaves standard input as it is: anonymous pipes cannot be polled.
func Pollable(in, _ *os.File) (file *os.File, restore func()) { return in, func() {} }
