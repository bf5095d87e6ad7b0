package egress

import (
	"net/netip"
	"slices"
	"strings"
	"sync"
)

// class is a kind of address. Later ones are more restricted.
type class int

const (
	public class = iota
	loopback
	private
	linkLocal
	metadata
)

func (c class) String() string {
	return [...]string{"public", "loopback", "private or reserved", "link-local", "cloud metadata"}[c]
}

type addressRanges struct{ metadata, private, wrappingIPv4 prefixes }

var ranges = sync.OnceValue(func() addressRanges {
	return addressRanges{
		metadata: parsePrefixes(
			"169.254.169.254/32",     // most clouds
			"100.100.100.200/32",     // Alibaba
			"168.63.129.16/32",       // Azure's WireServer
			"192.0.0.192/32",         // Oracle
			"fd00:c1::a9fe:a9fe/128", // Oracle
			"fd00:ec2::254/128",      // AWS
			"fd00:ec2::23/128",       // AWS, for pod credentials
			"fd20:ce::254/128",       // Google
			"fd00:a9fe:a9fe::1/128",  // Akamai
			"fd00:42::42/128",        // Scaleway
		),
		private: parsePrefixes(
			"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.0.0.0/24", "192.0.2.0/24",
			"192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24",
			"224.0.0.0/3", "64:ff9b:1::/48", "100::/64", "2001::/32", "2001:2::/48", "2001:db8::/32",
			"3fff::/20", "fc00::/7", "fec0::/10", "ff00::/8",
		),
		// These end in an IPv4 address: IPv4-compatible, IPv4-translated, and the two NAT64 prefixes.
		wrappingIPv4: parsePrefixes("::/96", "::ffff:0:0:0/96", "64:ff9b::/96", "64:ff9b:1::/48"),
	}
})

func classify(addr netip.Addr) class {
	addr = addr.Unmap().WithZone("") // no prefix contains an address that has a zone
	own := public
	switch {
	case ranges().metadata.contain(addr):
		return metadata
	case addr.IsLinkLocalUnicast():
		return linkLocal
	case addr.IsLoopback():
		return loopback
	case ranges().private.contain(addr):
		own = private
	}
	inner, ok := wrappedIPv4(addr)
	switch {
	case !ok:
		return own
	case inner.IsLoopback():
		return private // it is the loopback of some gateway, not ours
	}
	return max(own, classify(inner))
}

// wrappedIPv4 returns the address that a gateway would forward addr to.
func wrappedIPv4(addr netip.Addr) (netip.Addr, bool) {
	b := addr.As16()
	switch {
	case ranges().wrappingIPv4.contain(addr):
		return netip.AddrFrom4([4]byte(b[12:])), true
	case [2]byte(b[:]) == [2]byte{0x20, 0x02}: // 6to4
		return netip.AddrFrom4([4]byte(b[2:])), true
	case [4]byte(b[:]) == [4]byte{0x20, 0x01, 0, 0}: // Teredo
		return netip.AddrFrom4([4]byte{^b[12], ^b[13], ^b[14], ^b[15]}), true
	}
	return netip.Addr{}, false
}

// isLoopbackHost looks only at how host is written, and does not resolve it.
func isLoopbackHost(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}

type prefixes []netip.Prefix

func parsePrefixes(texts ...string) prefixes {
	parsed := make(prefixes, len(texts))
	for i, text := range texts {
		parsed[i] = netip.MustParsePrefix(text)
	}
	return parsed
}

func (ps prefixes) contain(addr netip.Addr) bool {
	return slices.ContainsFunc(ps, func(p netip.Prefix) bool { return p.Contains(addr) })
}
