package config

import (
	"net/netip"
	"slices"
	"strings"
)

// readAllowFrom returns nil only if the key is absent. An empty list is a
// mistake, because a template that rendered nothing would let every sender in.
func readAllowFrom(n node) []netip.Prefix {
	items := n.items()
	if n.value != nil && len(items) == 0 {
		n.fail("the list is empty; name the senders' addresses, or remove the key to allow every address")
	}
	var ranges []netip.Prefix
	for _, item := range items {
		text := strings.TrimSpace(item.text())
		switch prefix, ok := ParseRange(text); {
		case !ok && item.value == n.value && strings.Contains(text, ","):
			item.fail("put brackets around a list, as in [192.0.2.7, 198.51.100.0/24]")
		case !ok:
			item.fail("expected an IP address or a CIDR range, such as 192.0.2.7, 198.51.100.0/24 or 2001:db8::/32")
		case prefix != prefix.Masked():
			item.fail("%s is not the start of its range; write %s for the range, or %s for the one address", prefix, prefix.Masked(), prefix.Addr())
		default:
			ranges = append(ranges, prefix)
		}
	}
	return ranges
}

// checkUnsigned requires allow_from, which is the only protection of an endpoint whose sender signs nothing.
func checkUnsigned(f map[string]node, e *Endpoint) {
	const alternative = "; if you cannot name the sender's addresses, use the provider url-token"
	if f["allow_from"].value == nil {
		f["provider"].fail("checks no signature, so it needs `ingress: true` and the sender's addresses under allow_from" + alternative)
	}
	if slices.ContainsFunc(e.AllowFrom, func(r netip.Prefix) bool { return r.Bits() == 0 }) {
		f["allow_from"].fail("allows every address, so anyone could send events" + alternative)
	}
}

// Lists reports whether allow_from names an address. An endpoint without allow_from lists none.
func (e *Endpoint) Lists(addr netip.Addr) bool {
	return slices.ContainsFunc(e.AllowFrom, func(r netip.Prefix) bool { return r.Contains(addr) })
}

// ParseRange reads a CIDR range, or an address as a range of one. An IPv4
// address that is written as IPv6 (::ffff:192.0.2.7) becomes IPv4.
func ParseRange(text string) (netip.Prefix, bool) {
	if addr, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(addr.Unmap(), addr.Unmap().BitLen()), addr.Zone() == ""
	}
	prefix, err := netip.ParsePrefix(text)
	if err == nil && prefix.Addr().Is4In6() {
		const mappingBits = 96
		prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-mappingBits)
	}
	return prefix, prefix.IsValid()
}
