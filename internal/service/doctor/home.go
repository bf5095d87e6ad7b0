package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/kballard/go-shellquote"

	"github.com/toolwell/toolwell/internal/apitypes"
	"github.com/toolwell/toolwell/internal/system/home"
)

// ExamineHome checks that the home can be written to, and is closed to other users. It needs no daemon, so
// it still works when the daemon will not start.
func ExamineHome(h home.Home) []apitypes.Finding {
	f := apitypes.Finding{Check: "home", Subject: string(h)}
	if _, err := os.Stat(string(h)); errors.Is(err, fs.ErrNotExist) {
		return []apitypes.Finding{f.Fine("it is made at first use")}
	}
	probe, err := os.CreateTemp(string(h), ".doctor-*")
	if err == nil {
		_, err = probe.WriteString("room for this?")
		err = errors.Join(err, probe.Close(), os.Remove(probe.Name()))
	}
	if err != nil {
		return []apitypes.Finding{f.Fail("it cannot be written to: "+err.Error(), "make it a folder that you own, on a disk with room, or set TOOLWELL_HOME to another")}
	}
	var found []apitypes.Finding
	for _, path := range []string{string(h), h.Key(), h.Database()} {
		// Windows keeps its permissions elsewhere.
		if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			found = append(found, f.Warn(fmt.Sprintf("%s is open to other users (mode %o)", filepath.Base(path), info.Mode().Perm()), "chmod go-rwx "+shellquote.Join(path)))
		}
	}
	if found == nil {
		found = append(found, f.Fine("it is writable, and closed to other users"))
	}
	return found
}

// examineDatabase reports what only the daemon can know: whether the database that it has open still takes writes.
func (d Doctor) examineDatabase(ctx context.Context) []apitypes.Finding {
	if d.TryWrite == nil {
		return nil
	}
	err := d.TryWrite(ctx)
	if err == nil {
		return nil
	}
	damage, explained := errors.AsType[*home.Damage](err)
	if !explained {
		damage = &home.Damage{Cause: "a write failed: " + err.Error(), Fix: "toolwell daemon restart"}
	}
	return []apitypes.Finding{apitypes.Finding{Check: "home", Subject: "database"}.Fail("nothing can be stored, since "+damage.Cause, damage.Fix)}
}
