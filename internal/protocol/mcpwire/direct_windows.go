package mcpwire

import "io"

func directWriter(io.Writer) func([]byte) int { return nil }
