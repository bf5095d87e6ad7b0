package sandbox

// hasLongInteger reports whether JSON text may hold an integer that a double would round. It
// lets the prelude skip its slow, exact parser, and is here because Go scans far faster.
func hasLongInteger(text []byte) bool {
	const shortestUnsafe = len("9007199254740992")
	for at := 0; at < len(text); at++ {
		switch {
		case text[at] == '"':
			for at++; at < len(text) && text[at] != '"'; at++ {
				if text[at] == '\\' {
					at++
				}
			}
		case isDigit(text[at]):
			start := at
			for at+1 < len(text) && isDigit(text[at+1]) {
				at++
			}
			if isFraction := start > 0 && text[start-1] == '.'; !isFraction && at+1-start >= shortestUnsafe {
				return true
			}
		}
	}
	return false
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }
