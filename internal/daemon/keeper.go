package daemon

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/toolwell/toolwell/internal/state/credential"
	"github.com/toolwell/toolwell/internal/store"
	"github.com/toolwell/toolwell/internal/system/home"
)

const (
	// checkEvery is how often the home's files are looked at.
	checkEvery = time.Second
	// settleTime lets whoever is removing a home finish, before any file is made in it again.
	settleTime = 200 * time.Millisecond
)

// keeper holds a home's lock and socket, and takes them again if their files are lost.
type keeper struct {
	home   home.Home
	lock   *home.Lock
	socket *home.Socket
}

func newKeeper(h home.Home) (*keeper, error) {
	lock, err := h.Lock()
	if err != nil {
		return nil, err
	}
	h.RemoveSocket() // so that a killed daemon's pid is not taken for this one's
	return &keeper{home: h, lock: lock}, nil
}

func (k *keeper) releaseLock() { k.lock.Release() }

func (k *keeper) openSocket() (err error) {
	if k.socket != nil {
		k.socket.Close()
	}
	if k.socket, err = k.home.Listen(); err != nil {
		return fmt.Errorf("cannot open the socket: %w", err)
	}
	return nil
}

// removeSocket leaves the socket alone if the lock is lost, since the socket may then be another daemon's.
func (k *keeper) removeSocket() {
	if k.lock.Check() == nil {
		k.home.RemoveSocket()
	}
}

// serve keeps the server reachable until ctx ends. An error means that the daemon has lost its home, and must end.
func (k *keeper) serve(ctx context.Context, local *server, db *store.Store, logger *log.Logger) error {
	local.start(k.socket)
	ticker := time.NewTicker(checkEvery)
	defer ticker.Stop()
	for reported := false; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		damage := db.CheckFiles()
		if damage != nil && !reported {
			logger.Printf("nothing can be stored, since %v", damage)
		}
		reported = damage != nil
		if k.lock.Check() == nil && k.socket.Check() == nil {
			continue
		}
		time.Sleep(settleTime)
		if err := k.mend(local, db, logger); err != nil {
			return fmt.Errorf("the daemon has lost its home: %w; the next command starts a daemon on what is in %s now", err, k.home)
		}
	}
}

func (k *keeper) mend(local *server, db *store.Store, logger *log.Logger) error {
	if lost := k.lock.Check(); lost != nil {
		if db.CheckFiles() != nil { // the folder is gone, or is another one
			return lost
		}
		lock, err := k.home.Lock()
		if err != nil {
			return fmt.Errorf("%w, and cannot be taken again", lost)
		}
		k.lock.Release()
		k.lock = lock
		logger.Printf("%v, and has been taken again", lost)
	}
	if lost := k.socket.Check(); lost != nil {
		if err := k.openSocket(); err != nil {
			return err
		}
		logger.Printf("%v, and has been opened again", lost)
		local.start(k.socket)
	}
	return nil
}

// keyIsKept returns a check that the next start would find the key, without which nothing stored can be read.
func keyIsKept(h home.Home, key *credential.Key) func() error {
	const label = "probe"
	probe := key.Seal(nil, label)
	return func() error {
		found, err := credential.LoadKey(h.Key(), true)
		if err == nil {
			_, err = found.Open(probe, label)
		}
		if err != nil {
			return &home.Damage{Cause: fmt.Sprintf("the key that the daemon started with can no longer be read from %s", h.Key()),
				Fix: "put it back; without a copy, save what `toolwell get all -o yaml` prints, run `toolwell stop`, and move toolwell.db away to start empty"}
		}
		return nil
	}
}
