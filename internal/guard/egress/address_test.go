package egress

import (
	"net/netip"
	"testing"
)

func TestClassify(t *testing.T) {
	for want, addresses := range map[class][]string{
		public: {
			"8.8.8.8", "100.63.255.255", "100.128.0.0", "172.15.255.255", "172.32.0.0", "223.255.255.255",
			"2606:4700::1111", "2001:4860::1", "::ffff:8.8.8.8", "64:ff9b::8.8.8.8", "2002:808:808::1",
		},
		loopback: {"127.0.0.1", "127.255.0.9", "::1", "::1%lo", "::ffff:127.0.0.1"},
		private: {
			"0.0.0.0", "0.1.2.3", "10.0.0.1", "100.64.0.1", "172.16.0.1", "172.31.255.255", "192.0.0.1", "192.0.2.1",
			"192.88.99.1", "192.168.1.1", "198.19.0.1", "198.51.100.1", "203.0.113.1", "224.0.0.1", "255.255.255.255",
			"::", "fc00::1", "fd12::1%eth0", "fec0::1", "ff02::1", "2001:db8::1", "2001::f7f7:f7f7", "64:ff9b:1::8.8.8.8",
			"::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::", "::127.0.0.1", "64:ff9b::127.0.0.1",
		},
		linkLocal: {"169.254.0.1", "169.254.170.2", "fe80::1", "fe80::1%eth0", "::ffff:169.254.0.1", "2002:a9fe:1::"},
		metadata: {
			"169.254.169.254", "100.100.100.200", "168.63.129.16", "192.0.0.192", "fd00:ec2::254", "fd00:ec2::254%eth0",
			"fd20:ce::254", "::ffff:169.254.169.254", "::169.254.169.254", "::ffff:0:169.254.169.254",
			"64:ff9b::100.100.100.200", "64:ff9b:1::169.254.169.254", "2002:a9fe:a9fe::1", "2001::5601:5601",
		},
	} {
		for _, address := range addresses {
			if got := classify(netip.MustParseAddr(address)); got != want {
				t.Errorf("%s is %s, want %s", address, got, want)
			}
		}
	}
}

func TestIsObscureIPv4(t *testing.T) {
	for host, want := range map[string]bool{
		"127.1": true, "2130706433": true, "0x7F000001": true, "0177.0.0.1": true, "10.0.0.1.": true,
		"10.0.0.1": false, "::1": false, "1.example": false, "example.test.": false, "0xygen": false,
	} {
		if got := isObscureIPv4(host); got != want {
			t.Errorf("isObscureIPv4(%q) = %v", host, got)
		}
	}
}
