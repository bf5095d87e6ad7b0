package oauth

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/tool"
)

// Store keeps one value for each account, encrypted, under the name that [tool.Integration.Account] gives.
// Nil stands for none. It holds everything,
// a sign-in that has only begun too, so that processes which share it act as one.
type Store interface {
	Read(ctx context.Context, integration string) ([]byte, error)
	Write(ctx context.Context, integration string, value []byte) error
	// Lock keeps other processes from an integration's value, for as long as a request to a provider takes.
	Lock(ctx context.Context, integration string) (unlock func(), err error)
}

// Accounts holds the sign-ins in one store. Its fields must be set before it is used.
type Accounts struct {
	Store Store
	// Workspace goes into each sign-in's state, so that a redirect finds its way back.
	Workspace string
	// Keep, if set, is told an integration's secrets before they are used.
	Keep func(integration string, secrets ...string)
	// Unattended is set where there is no daemon for `toolwell login` to reach.
	Unattended bool

	byName sync.Map
}

// record is an integration's value in the store.
// Its JSON form is stored, with that of its parts: add fields, but never rename one.
type record struct {
	State state   `json:"state,omitzero"`
	Login attempt `json:"login,omitzero"`
}

// state is the sign-in that is in use.
type state struct {
	Binding string `json:"binding"`
	// Needed is set while the user has to sign in.
	Needed     bool     `json:"needed,omitzero"`
	Provider   Provider `json:"provider,omitzero"`
	Registered identity `json:"registered,omitzero"`

	Access  string `json:"access,omitempty"`
	Refresh string `json:"refresh,omitempty"`
	// Spent is set once the refresh token may have reached the provider, and until its successor is stored.
	Spent bool `json:"spent,omitzero"`
	// Reusable is set once the provider has been seen not to rotate the refresh token.
	Reusable bool      `json:"reusable,omitzero"`
	RenewAt  time.Time `json:"renewAt,omitzero"`
	Expiry   time.Time `json:"expiry,omitzero"`
}

// account is what all the clients of one integration share.
type account struct {
	*Accounts
	key    string
	name   string                 // of the integration
	cached atomic.Pointer[record] // nil until it has been read
	heard  atomic.Pointer[challenge]

	renewals singleflight.Group
	// turn is held from reading the record to replacing it, with the wait for the provider.
	turn sync.Mutex

	storing sync.Mutex
	removed bool
}

func (a *Accounts) account(key string) *account {
	name, _, _ := strings.Cut(key, "/")
	found, _ := a.byName.LoadOrStore(key, &account{Accounts: a, key: key, name: name})
	return found.(*account)
}

// Client returns the client for an expanded endpoint. It reaches the provider through web.
func (a *Accounts) Client(name string, kind tool.Type, endpoint tool.Endpoint, web *http.Client) *Client {
	c := newClient(kind, endpoint, web)
	c.account = a.account(name)
	return c
}

// SignedIn reports whether an integration has a token. If it waits for a sign-in, the error says what to do.
func (a *Accounts) SignedIn(name string) (bool, error) {
	account := a.account(name)
	r, err := account.load()
	if r.State.Needed {
		return false, account.needsLogin(notSignedIn)
	}
	return r.State.Access != "", err
}

// Forget drops what this process knows of the accounts that match, whose values are being deleted.
// A renewal that is under way stores nothing.
func (a *Accounts) Forget(matches func(integration, user string) bool) {
	for key, known := range a.byName.Range {
		integration, user, _ := strings.Cut(key.(string), "/")
		if matches(integration, user) {
			account := known.(*account)
			account.storing.Lock()
			account.removed = true
			a.byName.Delete(key)
			account.storing.Unlock()
		}
	}
}

// Reread catches up with what another process has stored of an account or, with no name, of all.
func (a *Accounts) Reread(name string) {
	for key, known := range a.byName.Range {
		if name == "" || key == name {
			_, _ = known.(*account).reload() // one that stays stale is read again when its token is refused
		}
	}
}

// Logout deletes an integration's tokens and registered client, and ends a sign-in that is waiting.
func (a *Accounts) Logout(name string) error {
	account := a.account(name)
	return account.change(func(r *record) error {
		account.heard.Store(nil)
		s := r.State
		*r = record{State: state{Binding: s.Binding, Needed: s.Needed || s.Provider.Grant == AuthorizationCode}}
		return nil
	})
}

// Wait returns when the renewals that are under way have been stored.
func (a *Accounts) Wait() {
	for _, found := range a.byName.Range {
		found.(*account).turn.Lock()
		found.(*account).turn.Unlock() //nolint:staticcheck // Getting the turn is the point.
	}
}

// load returns the record as this process last saw it.
func (a *account) load() (record, error) {
	if r := a.cached.Load(); r != nil {
		return *r, nil
	}
	return a.reload()
}

func (a *account) reload() (record, error) {
	a.storing.Lock()
	defer a.storing.Unlock()
	if a.removed {
		return record{}, errRemoved
	}
	var r record
	stored, err := a.Store.Read(context.Background(), a.key)
	if stored != nil {
		err = rawjson.Unmarshal(stored, &r)
	}
	if err != nil {
		return record{}, tool.AsError(fmt.Errorf("its stored sign-in cannot be read: %w", err))
	}
	a.publish(r)
	return r, nil
}

// inTurn runs do while nobody else, in any process, can change the record, which it has read afresh.
func (a *account) inTurn(do func() error) error {
	a.turn.Lock()
	defer a.turn.Unlock()
	unlock, err := a.Store.Lock(context.Background(), a.key)
	if err != nil {
		return tool.AsError(fmt.Errorf("its sign-in could not be locked: %w", err))
	}
	defer unlock()
	if _, err := a.reload(); err != nil {
		return err
	}
	return do()
}

// change takes a turn to edit the record.
func (a *account) change(edit func(*record) error) error {
	return a.inTurn(func() error {
		r := *a.cached.Load()
		if err := edit(&r); err != nil {
			return err
		}
		return a.write(r)
	})
}

// save replaces the state, in a turn that has been taken.
func (a *account) save(s state) error { return a.write(record{State: s, Login: a.cached.Load().Login}) }

// write stores a record before anybody can use it.
func (a *account) write(r record) error {
	a.storing.Lock()
	defer a.storing.Unlock()
	if a.removed {
		return errRemoved
	}
	if err := a.Store.Write(context.Background(), a.key, rawjson.Marshal(r)); err != nil {
		return tool.AsError(fmt.Errorf("its sign-in could not be saved: %w", err))
	}
	a.publish(r)
	return nil
}

func (a *account) publish(r record) {
	if s := r.State; a.Keep != nil && s.Access != "" {
		a.Keep(a.key, s.Access, s.Refresh, s.Registered.Secret)
	}
	a.cached.Store(&r)
}

var errRemoved = failf("the integration was removed")

const notSignedIn = "it needs a sign-in"

func (a *account) needsLogin(why string) error {
	if a.Unattended {
		return tool.Errorf(tool.NeedsAuth, "%s, which a config file cannot hold; the user can add the server with `toolwell add URL`, "+
			"or give it an Authorization header in the file", why)
	}
	return tool.Errorf(tool.NeedsAuth, "%s; the user must run `toolwell login %s`", why, a.name)
}

// state returns the account's state, unless that was made for another endpoint of the same name.
func (c *Client) state() (state, error) {
	r, err := c.account.load()
	if r.State.Binding != c.binding {
		return state{Binding: c.binding}, err
	}
	return r.State, err
}

// withState runs do on the current state, in a turn.
func (c *Client) withState(do func(state) error) error {
	return c.account.inTurn(func() error {
		s, _ := c.state() // it was read for the turn
		return do(s)
	})
}

// setNeeded notes whether the server has turned a token away, unless that has been replaced since.
func (c *Client) setNeeded(token string, needed bool) error {
	return c.withState(func(s state) error {
		if s.Access != token || s.Needed == needed {
			return nil
		}
		s.Needed = needed
		return c.account.save(s)
	})
}
