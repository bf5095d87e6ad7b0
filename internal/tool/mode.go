package tool

// Mode decides which tools an agent is shown. It never decides which it may call.
type Mode string

// The modes.
const (
	ModeExecute  Mode = "execute"
	ModeDiscover Mode = "discover"
	ModeAll      Mode = "all"
)

// ParseMode checks a mode's name.
func ParseMode(name string) (Mode, error) {
	switch mode := Mode(name); mode {
	case ModeExecute, ModeDiscover, ModeAll:
		return mode, nil
	}
	return "", Errorf(Invalid, "%q is not a mode: use execute, discover or all", name)
}
