package process

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// MeasureMemory reads /proc.
func MeasureMemory() *Memory {
	memory := &Memory{}
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		stat, _ := os.ReadFile(path)
		// The fields after the program's name, which may hold anything.
		const parentField, pagesField = 1, 21
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		if len(fields) > pagesField {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			parent, _ := strconv.Atoi(fields[parentField])
			pages, _ := strconv.ParseInt(fields[pagesField], 10, 64)
			memory.add(pid, parent, pages*int64(os.Getpagesize()))
		}
	}
	return memory
}
