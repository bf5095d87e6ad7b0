package process

import (
	"bytes"
	"os"
	"strconv"
	"strings"
)

// processTable lists the visible processes. Without /proc the list is empty.
func processTable() []entry {
	dirs, _ := os.ReadDir("/proc")
	var table []entry
	for _, dir := range dirs {
		pid, err := strconv.Atoi(dir.Name())
		if err != nil {
			continue
		}
		// "pid (name) state parent group ...", where the name may hold anything.
		stat, _ := os.ReadFile("/proc/" + dir.Name() + "/stat")
		fields := strings.SplitN(string(stat[bytes.LastIndexByte(stat, ')')+1:]), " ", 5)
		if len(fields) < 5 {
			continue // the process has just ended
		}
		parent, _ := strconv.Atoi(fields[2])
		group, _ := strconv.Atoi(fields[3])
		table = append(table, entry{pid: pid, parent: parent, group: group, zombie: fields[1] == "Z"})
	}
	return table
}
