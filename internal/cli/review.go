package cli

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/system/home"
)

// shownReview is the file with the digests of the tools that `policy NAME` last showed. A later --approve
// sends them, so that it cannot release a definition that nobody has read.
type shownReview string

func (a *app) lastReview(integration string) shownReview {
	name := sha256.Sum256([]byte(a.daemon.Server + "\x00" + a.daemon.Workspace() + "\x00" + integration))
	return shownReview(filepath.Join(a.home.Cache("reviews"), hex.EncodeToString(name[:16])))
}

// digests returns nil if nothing was shown.
func (r shownReview) digests() []string {
	text, err := os.ReadFile(string(r))
	if err != nil {
		return nil
	}
	return strings.Fields(string(text))
}

func (r shownReview) save(shown []apitypes.HeldTool) {
	if len(shown) == 0 {
		_ = os.Remove(string(r)) // a file that stays only makes an approval ask for a new review
		return
	}
	var digests []string
	for _, t := range shown {
		digests = append(digests, t.Digest)
	}
	if err := home.WriteFile(string(r), []byte(strings.Join(digests, "\n"))); err != nil {
		say("What was shown could not be noted (%v), so approve it with `--approve --digest %s`.", err, strings.Join(digests, " --digest "))
	}
}
