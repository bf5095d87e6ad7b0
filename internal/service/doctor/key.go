package doctor

import (
	"os"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/state/credential"
	"github.com/toolwell/toolwell/internal/system/home"
)

const probePlace = "probe"

// NewKeyProbe returns a probe of the key that this process uses.
func NewKeyProbe(key *credential.Key) apitypes.KeyProbe {
	return apitypes.KeyProbe{Sealed: key.Seal(nil, probePlace), FromVariable: os.Getenv("TOOLWELL_KEY") != ""}
}

// ExamineKey checks that a daemon started from here would find the key that the running daemon uses.
func ExamineKey(h home.Home, probe apitypes.KeyProbe) apitypes.Finding {
	f := apitypes.Finding{Check: "key", Subject: h.Key()}
	if os.Getenv("TOOLWELL_KEY") != "" {
		f.Subject = "TOOLWELL_KEY"
	} else if probe.FromVariable {
		return f.Warn("the daemon has its key from TOOLWELL_KEY, which is not set here", "set it wherever a command may start the daemon")
	}
	const fix = "before the daemon stops, restore the key that it started with, in that file or in TOOLWELL_KEY"
	key, err := credential.LoadKey(h.Key(), true)
	if err != nil {
		return f.Fail(err.Error(), fix)
	}
	if _, err := key.Open(probe.Sealed, probePlace); err != nil {
		return f.Fail("it is not the key that the daemon is using, so the next start from here would fail", fix)
	}
	return f.Fine("it opens what is stored")
}
