//go:build unix && !linux && !darwin

package process

// processTable is not implemented on this system, so a tree is only the child's own process group.
func processTable() []entry { return nil }
