package config

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hookseal/hookseal/server/internal/fault"
	"github.com/hookseal/hookseal/server/internal/limit"
)

// ValidName reports whether an endpoint in the config file, or a subscription, may have this name.
func ValidName(name string) bool {
	return name != "" && len(name) <= limit.Namespace && !strings.ContainsAny(name, " /*") && !strings.ContainsFunc(name, invisible)
}

func invisible(r rune) bool { return !unicode.IsPrint(r) }

// CheckRunTimeName checks the name of an endpoint that is made at run time.
func CheckRunTimeName(name string) error {
	group, tenant, grouped := strings.Cut(name, "/")
	if len(name) > limit.Namespace || !utf8.ValidString(name) || !validSegment(group) || grouped && !validSegment(tenant) {
		return fault.New(fault.InvalidArgument,
			`an endpoint's name is like "billing" or "shops/acme": up to %d bytes, with at most one /, and no space or *`, limit.Namespace)
	}
	return nil
}

// validSegment also refuses the names that a URL's path cannot carry.
func validSegment(name string) bool { return ValidName(name) && name != "." && name != ".." }
