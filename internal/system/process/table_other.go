//go:build unix && !linux && !darwin

package process

// processTable is unknown here, so a tree is the child's own group and no more.
func processTable() []entry { return nil }
