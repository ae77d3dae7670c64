//go:build !linux

package process

import (
	"io"
	"os"
)

// Stdio returns standard input and output as they are; only Linux has a quicker way.
func Stdio(in, out *os.File) (r io.Reader, w io.Writer, restore func()) { return in, out, func() {} }

func quick(file *os.File) io.ReadWriteCloser { return file }
