package e2e

import (
	"database/sql"
	"fmt"
	"net/http"
	"path/filepath"
	"runtime"
	"testing"
)

func TestAnUpdateThatIsRolledBackLeavesADatabaseThatOpens(t *testing.T) {
	u := newUser(t).piping("some-value")
	u.ok("secret", "set", "early")
	u.ok("stop")
	migrated := u.write("migrated.db", readFile(filepath.Join(u.home, "toolwell.db")))
	db, err := sql.Open("sqlite", migrated)
	must(t, err)
	_, err = db.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)
	must(t, err)
	must(t, db.Close())
	u.ok("secret", "set", "late")

	// The release's daemon migrates the database, and then fails.
	served := u.in("release")
	u.write("release/toolwell", fmt.Sprintf("#!/bin/sh\n[ $1 = version ] && echo 99.0.0 && exit\ntoolwell stop; cp %s %s/toolwell.db; exit 1\n", migrated, u.home))
	served.sh(fmt.Sprintf("chmod +x toolwell; tar -czf toolwell_99.0.0_%s_%s.tar.gz toolwell; { sha256sum *.gz || shasum -a 256 *.gz; } > checksums.txt", runtime.GOOS, runtime.GOARCH))
	address := restServer(t, http.FileServer(http.Dir(served.dir)).ServeHTTP)
	u.sh("cp " + program("toolwell") + " installed")
	said := u.with("TOOLWELL_RELEASE_URL=" + address).sh("! ./installed update 2>&1")
	contains(t, said, "nothing was updated", "the daemon did not start")

	equal(t, u.json("status").Get("running").Bool(), true)
	equal(t, u.json("secret", "list").Get("#.name").Raw, `["early","late"]`)
	lacks(t, u.sh("ls -a "+u.home), "update")
}
