package promcounters

import (
	"fmt"
	"strings"
)

const counterSuffix = "_total"

// metricName returns a name that matches [A-Za-z_][A-Za-z0-9_]* and that no other
// arguments give. Newer servers accept more, but the client library serves older
// ones by turning the rest into underscores, which merges names.
func metricName(name string, gauge bool) string {
	escaped := make([]byte, 0, 64)
	if name == "" {
		escaped = append(escaped, "_x5F"...) // free, as a lone underscore is not escaped
	}
	for i := range len(name) {
		if needsEscape(name, i) {
			escaped = fmt.Appendf(escaped, "_x%02X", name[i])
		} else {
			escaped = append(escaped, name[i])
		}
	}
	if !gauge {
		escaped = append(escaped, counterSuffix...)
	}
	return string(escaped)
}

func needsEscape(name string, i int) bool {
	switch c, rest := name[i], name[i:]; {
	case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z':
		return false
	case '0' <= c && c <= '9':
		return i == 0
	case c == '_':
		return rest == counterSuffix || len(rest) >= 4 && rest[1] == 'x' && isHex(rest[2]) && isHex(rest[3])
	}
	return true
}

func isHex(c byte) bool { return strings.IndexByte("0123456789ABCDEF", c) >= 0 }
