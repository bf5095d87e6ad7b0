package egress

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/http/httpproxy"

	"github.com/toolwell/toolwell/internal/tool"
)

// fakeNetwork answers lookups from a table, and leads every dial to one server of the test's own.
type fakeNetwork struct {
	server  *httptest.Server
	hosts   map[string]string
	down    string
	dialled []string
}

func newFakeNetwork(t *testing.T) *fakeNetwork {
	return &fakeNetwork{
		server: serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Connection", "close")
			_, _ = io.WriteString(w, r.RequestURI)
		}),
		hosts: map[string]string{
			"localhost":     "::1 127.0.0.1",
			"public.test":   "8.8.8.8",
			"mixed.test":    "10.0.0.1 169.254.169.254 ::ffff:8.8.8.8",
			"inside.test":   "10.0.0.1",
			"loop.test":     "127.0.0.1",
			"metadata.test": "fd00:ec2::254",
			"proxy.test":    "10.0.0.8",
		},
	}
}

func (f *fakeNetwork) lookup(_ context.Context, _, host string) (answers []netip.Addr, _ error) {
	for address := range strings.FieldsSeq(f.hosts[strings.ToLower(host)]) {
		answers = append(answers, netip.MustParseAddr(address))
	}
	return answers, nil
}

func (f *fakeNetwork) dial(_ context.Context, _, address string) (net.Conn, error) {
	f.dialled = append(f.dialled, address)
	if address == f.down {
		return nil, errors.New("connection refused")
	}
	return net.Dial("tcp", f.server.Listener.Addr().String())
}

func (f *fakeNetwork) client(reach tool.Reach, origin string, proxies httpproxy.Config) *http.Client {
	parsed, _ := url.Parse(origin)
	return newClient(newGuard(network{f.lookup, f.dial}, reach, parsed), &proxies)
}

func (f *fakeNetwork) wantDialled(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(f.dialled, want) {
		t.Errorf("dialled %v, want %v", f.dialled, want)
	}
}

func isRefusal(err error) bool { return errors.As(err, new(*RefusedError)) }

func TestReach(t *testing.T) {
	const refused = ""
	for _, c := range []struct {
		reach                   tool.Reach
		origin, target, dialled string
	}{
		{tool.Public, "", "http://public.test", "8.8.8.8:80"},
		{tool.Public, "", "http://mixed.test", "8.8.8.8:80"},
		{tool.Public, "", "http://inside.test", refused},
		{tool.Public, "http://localhost", "http://localhost", refused},
		{tool.Loopback, "http://LocalHost/mcp", "http://localhost:80/other", "[::1]:80"},
		{tool.Loopback, "http://127.0.0.2:81", "http://127.0.0.2:81", "127.0.0.2:81"},
		{tool.Loopback, "http://[::1]:81", "http://[::1]:81", "[::1]:81"},
		{tool.Loopback, "http://localhost:81", "http://public.test", "8.8.8.8:80"},
		{tool.Loopback, "http://localhost:81", "http://localhost:82", refused},
		{tool.Loopback, "https://localhost", "http://localhost", refused},
		{tool.Loopback, "http://localhost", "http://loop.test", refused},
		{tool.Loopback, "http://loop.test", "http://loop.test", refused},
		{tool.Loopback, "http://10.0.0.1", "http://10.0.0.1", refused},
		{tool.Private, "", "http://inside.test", "10.0.0.1:80"},
		{tool.Private, "", "http://loop.test", "127.0.0.1:80"},
		{tool.Private, "", "http://metadata.test", refused},
		{tool.Private, "", "http://[::ffff:169.254.0.1]", refused},
	} {
		t.Run(string(c.reach)+" "+c.origin+" "+c.target, func(t *testing.T) {
			f := newFakeNetwork(t)
			_, err := get(f.client(c.reach, c.origin, httpproxy.Config{}), c.target)
			if c.dialled == refused && !isRefusal(err) || c.dialled != refused && err != nil {
				t.Errorf("got %v", err)
			}
			f.wantDialled(t, strings.Fields(c.dialled)...)
		})
	}
}

func TestRefusalNamesAddressCauseAndNextStep(t *testing.T) {
	client := newFakeNetwork(t).client(tool.Public, "", httpproxy.Config{})
	_, err := get(client, "http://inside.test")
	wantError(t, err, "inside.test (10.0.0.1)", "private", "toolwell add --private-network", "toolwell settings private-network on")
	_, err = get(client, "http://metadata.test")
	wantError(t, err, "fd00:ec2::254", "cloud metadata", "no setting allows it")
	_, err = get(client, "http://unknown.test")
	wantError(t, err, "unknown.test", "no such host")
	_, err = get(client, "ftp://public.test")
	wantError(t, err, `"ftp"`, "https://")
}

func TestRebindingIsRefused(t *testing.T) {
	f := newFakeNetwork(t)
	client := f.client(tool.Public, "", httpproxy.Config{})
	if _, err := get(client, "http://public.test"); err != nil {
		t.Fatal(err)
	}
	f.hosts["public.test"] = "127.0.0.1"
	if _, err := get(client, "http://public.test"); !isRefusal(err) {
		t.Errorf("got %v, want a refusal", err)
	}
	f.wantDialled(t, "8.8.8.8:80")
}

func TestEachAddressIsTried(t *testing.T) {
	f := newFakeNetwork(t)
	f.down = "[::1]:80"
	if _, err := get(f.client(tool.Loopback, "http://localhost", httpproxy.Config{}), "http://localhost"); err != nil {
		t.Fatal(err)
	}
	f.wantDialled(t, "[::1]:80", "127.0.0.1:80")
}

func TestProxy(t *testing.T) {
	f := newFakeNetwork(t)
	client := f.client(tool.Public, "", httpproxy.Config{HTTPProxy: "proxy.test:3128", HTTPSProxy: "proxy.test:3128", NoProxy: "proxy.test,8.8.4.4"})
	for target, want := range map[string]string{
		"http://public.test/a":  "http://public.test/a",
		"http://unknown.test/b": "http://unknown.test/b",
		"http://8.8.4.4/direct": "/direct",
	} {
		if got, err := get(client, target); got != want {
			t.Errorf("%s arrived as %q, %v", target, got, err)
		}
	}
	for _, target := range []string{"http://inside.test", "https://mixed.test", "http://10.0.0.1", "http://１０.0.0.1", "http://proxy.test:3128"} {
		if _, err := get(client, target); !isRefusal(err) {
			t.Errorf("%s: got %v, want a refusal", target, err)
		}
	}
	_, err := get(client, "http://0x0a000001")
	wantError(t, err, "four decimal numbers")
	slices.Sort(f.dialled)
	f.wantDialled(t, "10.0.0.8:3128", "10.0.0.8:3128", "8.8.4.4:80")
}

func TestATeamServerReachesOnlyHTTPSAndItsOperatorsRanges(t *testing.T) {
	Confine([]netip.Prefix{netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("fd00::/8")})
	defer confined.Store(nil)
	for target, dialled := range map[string][]string{
		"https://public.test": {"8.8.8.8:443"}, "http://inside.test": {"10.0.0.1:80"}, "http://mixed.test": {"10.0.0.1:80"},
		"http://public.test": nil, "https://loop.test": nil, "https://metadata.test": nil,
	} {
		f := newFakeNetwork(t)
		response, err := f.client(tool.Private, "", httpproxy.Config{}).Get(target)
		if err == nil {
			response.Body.Close()
		}
		if f.wantDialled(t, dialled...); isRefusal(err) != (dialled == nil) {
			t.Errorf("%s: %v", target, err)
		}
	}
}
