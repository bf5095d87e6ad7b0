package oauth

import (
	"context"
	"errors"
	"log"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/toolwell/toolwell/internal/tool"
	"github.com/toolwell/toolwell/internal/tool/tooltest"
)

func TestRenewalBeforeExpiry(t *testing.T) {
	for lifetime, renewAfter := range map[time.Duration]time.Duration{time.Hour: time.Hour - 30*time.Second, 20 * time.Second: 10 * time.Second} {
		simulateCase(t, lifetime.String(), func(t *testing.T, n *network) {
			n.lifetime = lifetime
			p := n.signedIn()
			time.Sleep(renewAfter - time.Millisecond)
			must(t, p.call(t.Context()))
			time.Sleep(time.Millisecond)
			must(t, p.call(t.Context()))
			time.Sleep(renewAfter)
			must(t, p.call(t.Context()))
			wantList(t, "tokens sent", n.bearers, "access-1", "access-2", "access-3")
			wantList(t, "refresh tokens sent", n.refreshTokensSent(), "refresh-1", "refresh-2")
			wantValues(t, n.grants[1], map[string]string{"client_id": "client-1", "resource": serverURL})
		})
	}
}

func TestFailedEarlyRenewalKeepsTheToken(t *testing.T) {
	simulate(t, func(t *testing.T, n *network) {
		p := n.signedIn()
		n.faults[tokenURL] = refuseConnection
		time.Sleep(n.lifetime - time.Second)
		must(t, p.call(t.Context()))
		time.Sleep(time.Second)
		tooltest.WantError(t, p.call(t.Context()), tool.Unavailable, "cannot connect")
		wantList(t, "tokens sent", n.bearers, "access-1")
	})
}

func TestCallersShareOneRenewal(t *testing.T) {
	const callers = 10
	startCalls := func(ctx context.Context, processes ...*process) (calls []<-chan error) {
		for i := range callers {
			calls = append(calls, processes[i%len(processes)].startCall(ctx))
		}
		return calls
	}
	simulateCase(t, "across two processes", func(t *testing.T, n *network) {
		first, second := n.signedIn(), n.start()
		time.Sleep(n.lifetime)
		release := n.holdTokens()
		calls := startCalls(t.Context(), first, second)
		release()
		for _, call := range calls {
			must(t, <-call)
		}
		wantList(t, "refresh tokens sent", n.refreshTokensSent(), "refresh-1")
		wantList(t, "tokens sent", n.bearers, slices.Repeat([]string{"access-2"}, callers)...)
	})
	simulateCase(t, "that outlives them", func(t *testing.T, n *network) {
		p := n.signedIn()
		time.Sleep(n.lifetime)
		release := n.holdTokens()
		ctx, cancel := context.WithCancel(t.Context())
		calls := startCalls(ctx, p)
		cancel()
		for _, call := range calls {
			if err := <-call; !errors.Is(err, context.Canceled) {
				t.Errorf("a cancelled call gives %v", err)
			}
		}
		release()
		p.accounts.Wait()
		if stored := n.store.text(); !strings.Contains(stored, "refresh-2") {
			t.Errorf("the store holds %s", stored)
		}
	})
}

func TestRefreshTokenThatMayBeSpentIsNeverSentAgain(t *testing.T) {
	afterServing := func(status int, body document) fault {
		return func(_ *http.Request, serve func() *http.Response) (*http.Response, error) {
			serve().Body.Close()
			return respond(status, body), nil
		}
	}
	for name, fault := range map[string]fault{
		"the connection breaks":        loseAnswer,
		"no answer comes":              neverAnswer,
		"a proxy gives up":             afterServing(http.StatusGatewayTimeout, nil),
		"the answer holds no token":    afterServing(http.StatusOK, document{}),
		"the token cannot be a header": afterServing(http.StatusOK, document{"access_token": "two\nlines"}),
	} {
		simulateCase(t, name, func(t *testing.T, n *network) {
			p := n.signedIn()
			time.Sleep(n.lifetime)
			n.faults[tokenURL] = fault
			tooltest.WantError(t, p.call(t.Context()), tool.NeedsAuth, "was lost")
			clear(n.faults)
			tooltest.WantError(t, p.call(t.Context()), tool.NeedsAuth, "was lost")
			tooltest.WantError(t, n.start().call(t.Context()), tool.NeedsAuth, "was lost")
			wantList(t, "refresh tokens sent", n.refreshTokensSent(), "refresh-1")
		})
	}
	simulateCase(t, "its successor is never stored, as in a crash", func(t *testing.T, n *network) {
		p := n.signedIn()
		time.Sleep(n.lifetime)
		n.store.beforeWrite = func() error {
			if len(n.refreshTokensSent()) > 0 {
				return errors.New("disk full")
			}
			return nil
		}
		tooltest.WantError(t, p.call(t.Context()), tool.Internal, "could not be saved: disk full")
		n.store.beforeWrite = nil
		tooltest.WantError(t, n.start().call(t.Context()), tool.NeedsAuth, "was lost")
		wantList(t, "refresh tokens sent", n.refreshTokensSent(), "refresh-1")
	})
}

func TestRefreshTokenThatWasNotSpentIsKept(t *testing.T) {
	for _, test := range []struct {
		name  string
		fault fault
		want  string
	}{
		{"the provider is down", refuseConnection, "cannot connect"},
		{"the provider is overloaded", answering(http.StatusServiceUnavailable, nil), "(HTTP 503); try again later"},
		{"the provider limits the rate", answering(http.StatusTooManyRequests, document{"error": "slow_down"}), "(HTTP 429); try again later"},
		{"the provider says not now", answering(http.StatusBadRequest, document{"error": "temporarily_unavailable"}), "try again later"},
		{"the user's client secret is wrong", answering(http.StatusUnauthorized, document{"error": "invalid_client"}), "check the client's ID and secret"},
	} {
		simulateCase(t, test.name, func(t *testing.T, n *network) {
			n.endpoint.Auth = tool.Auth{Scheme: tool.OAuth2, Token: "pw", OAuth: tool.OAuth{ClientID: "app"}}
			p := n.signedIn()
			time.Sleep(n.lifetime)
			n.faults[tokenURL] = test.fault
			tooltest.WantError(t, p.call(t.Context()), tool.Unavailable, test.want)
			clear(n.faults)
			must(t, p.call(t.Context()))
			wantList(t, "refresh tokens sent", n.refreshTokensSent(), "refresh-1")
		})
	}
	simulateCase(t, "the store cannot mark it", func(t *testing.T, n *network) {
		p := n.signedIn()
		time.Sleep(n.lifetime)
		n.store.beforeWrite = func() error { return errors.New("disk full") }
		tooltest.WantError(t, p.call(t.Context()), tool.Internal, "could not be saved")
		wantList(t, "requests", n.requests)
		n.store.beforeWrite = nil
		must(t, p.call(t.Context()))
	})
}

func TestRefreshTokenThatDoesNotRotateSurvivesALostAnswer(t *testing.T) {
	simulate(t, func(t *testing.T, n *network) {
		n.rotates = false
		p := n.signedIn()
		time.Sleep(n.lifetime)
		must(t, p.call(t.Context()))
		time.Sleep(n.lifetime)
		n.faults[tokenURL] = loseAnswer
		tooltest.WantError(t, p.call(t.Context()), tool.Unavailable, "the connection to the server failed")
		clear(n.faults)
		must(t, p.call(t.Context()))
		wantList(t, "refresh tokens sent", n.refreshTokensSent(), "refresh-1", "refresh-1", "refresh-1")
	})
}

func TestRevokedGrantNeedsASignIn(t *testing.T) {
	simulate(t, func(t *testing.T, n *network) {
		p := n.signedIn()
		time.Sleep(n.lifetime)
		n.faults[tokenURL] = answering(http.StatusBadRequest, document{"error": "invalid_grant", "error_description": "refresh-1 is revoked"})
		err := p.call(t.Context())
		tooltest.WantError(t, err, tool.NeedsAuth, "the provider has ended its sign-in (invalid_grant)")
		if text := err.Error() + n.store.text(); strings.Contains(text, "refresh-1") {
			t.Errorf("the refresh token is repeated or kept: %s", text)
		}
		_, err = p.accounts.SignedIn(integrationName)
		tooltest.WantError(t, err, tool.NeedsAuth, "`toolwell login notes`")
	})
}

func TestLogoutDuringARenewalWins(t *testing.T) {
	for _, where := range []string{"the same process", "another process"} {
		simulateCase(t, where, func(t *testing.T, n *network) {
			p := n.signedIn()
			time.Sleep(n.lifetime)
			release := n.holdTokens()
			call := p.startCall(t.Context())
			var loggedOut <-chan error
			if where == "another process" {
				loggedOut = background(func() error { return n.start().accounts.Logout(integrationName) })
			} else {
				done := make(chan error)
				go func() { done <- p.accounts.Logout(integrationName) }()
				runtime.Gosched() // synctest cannot wait for a goroutine that is blocked on a mutex
				loggedOut = done
			}
			release()
			must(t, <-call)
			must(t, <-loggedOut)
			if stored := n.store.text(); strings.Contains(stored, "access-") || strings.Contains(stored, "refresh-") || strings.Contains(stored, "client-1") {
				t.Errorf("the store holds %s", stored)
			}
			p.accounts.Reread(integrationName)
			tooltest.WantError(t, p.call(t.Context()), tool.NeedsAuth, "it needs a sign-in")
		})
	}
}

func TestForgetDuringARenewalStoresNothing(t *testing.T) {
	simulate(t, func(t *testing.T, n *network) {
		p := n.signedIn()
		time.Sleep(n.lifetime)
		release := n.holdTokens()
		call := p.startCall(t.Context())
		p.accounts.Forget(func(integration, user string) bool { return integration == integrationName && user == "" })
		clear(n.store.values)
		release()
		tooltest.WantError(t, <-call, tool.Unavailable, "the integration was removed")
		if signedIn, err := p.accounts.SignedIn(integrationName); signedIn || err != nil || n.store.text() != "" {
			t.Errorf("SignedIn gives %t, %v, and the store holds %s", signedIn, err, n.store.text())
		}
	})
}

func TestPanicInARenewalFailsOnlyItsCalls(t *testing.T) {
	defer log.SetOutput(log.Writer())
	log.SetOutput(t.Output())
	simulateCase(t, "before the refresh token is sent", func(t *testing.T, n *network) {
		p := n.signedIn()
		time.Sleep(n.lifetime)
		n.store.beforeWrite = func() error { panic("bug") }
		tooltest.WantError(t, p.call(t.Context()), tool.Internal, "a bug in Toolwell")
		n.store.beforeWrite = nil
		must(t, p.call(t.Context())) // so every lock was released
	})
	simulateCase(t, "after it is sent", func(t *testing.T, n *network) {
		p := n.signedIn()
		time.Sleep(n.lifetime)
		n.faults[tokenURL] = func(_ *http.Request, serve func() *http.Response) (*http.Response, error) {
			serve().Body.Close()
			panic("bug")
		}
		tooltest.WantError(t, p.call(t.Context()), tool.Internal, "a bug in Toolwell")
		clear(n.faults)
		tooltest.WantError(t, p.call(t.Context()), tool.NeedsAuth, "was lost")
		wantList(t, "refresh tokens sent", n.refreshTokensSent(), "refresh-1")
	})
}

func TestClientCredentials(t *testing.T) {
	for clientAuth, want := range map[string]map[string]string{
		ClientAuthPost:  {"client_id": "app", "client_secret": "pw", "basic": ""},
		ClientAuthBasic: {"client_secret": "", "basic": "app:pw"},
	} {
		simulateCase(t, clientAuth, func(t *testing.T, n *network) {
			n.endpoint.Auth = tool.Auth{Scheme: tool.OAuth2, Token: "pw", OAuth: tool.OAuth{ClientID: "app", TokenURL: tokenURL, Scope: "read write", ClientAuth: clientAuth}}
			p := n.start()
			must(t, p.client.Prepare(t.Context()))
			wantValues(t, n.grants[0], want)
			wantValues(t, n.grants[0], map[string]string{"grant_type": "client_credentials", "scope": "read write"})
			n.bearers = nil
			must(t, p.call(t.Context()))
			time.Sleep(n.lifetime)
			must(t, p.call(t.Context()))
			wantList(t, "tokens sent", n.bearers, "access-1", "access-2")
			if login := p.login(); login != nil || n.issued != 3 {
				t.Errorf("Login gives %+v, and %d tokens were issued; want no page and a third token", login, n.issued)
			}
		})
	}
}
