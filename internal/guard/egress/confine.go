package egress

import (
	"fmt"
	"net/netip"
	"strings"
	"sync/atomic"

	"github.com/toolwell/toolwell/internal/tool"
)

// confinement is the rule of a team server: https to public addresses, and anything to these ranges.
type confinement struct{ allowed prefixes }

// confined belongs to the process, so that no client can be made without it.
var confined atomic.Pointer[confinement]

// Confine holds every later client to the rule of a team server, whatever reach it asks for, unless
// that is the operator's.
func Confine(allowed []netip.Prefix) { confined.Store(&confinement{allowed}) }

func (c *confinement) allows(addr netip.Addr, encrypted bool) bool {
	class := classify(addr)
	return class == public && encrypted || class <= private && c.allowed.contain(addr.WithZone(""))
}

func (*confinement) explain(target string, class class) string {
	const next = "this server's operator can allow its range with --allow-network"
	if class == public {
		return fmt.Sprintf("refused to send plain http to %s: use https, or %s", target, next)
	}
	return fmt.Sprintf("refused to connect to %s, a %s address: %s", target, class, next)
}

// Foresee returns the refusal that a URL is bound to meet on a team server, as far as that shows
// without looking a name up.
func Foresee(text string) error {
	c := confined.Load()
	address, err := tool.ParseURL(text)
	if c == nil || err != nil {
		return nil //nolint:nilerr // What is no URL yet is checked when it is dialled.
	}
	addr, err := netip.ParseAddr(strings.Replace(address.Hostname(), "localhost", "127.0.0.1", 1))
	switch {
	case err == nil && !c.allows(addr.Unmap(), address.Scheme == "https"):
		return tool.Errorf(tool.Denied, "%v", &RefusedError{Host: address.Hostname(), Addr: addr, confined: c})
	case address.Scheme == "http" && len(c.allowed) == 0:
		return tool.Errorf(tool.Denied, "%s", c.explain(address.Hostname(), public))
	}
	return nil
}
