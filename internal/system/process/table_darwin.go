package process

import "golang.org/x/sys/unix"

const stateZombie = 5 // SZOMB in <sys/proc.h>

// processTable lists the visible processes. In a sandbox the list may be empty.
func processTable() []entry {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	table := make([]entry, len(processes))
	for i, p := range processes {
		table[i] = entry{pid: int(p.Proc.P_pid), parent: int(p.Eproc.Ppid), group: int(p.Eproc.Pgid), zombie: p.Proc.P_stat == stateZombie}
	}
	return table
}
