package prose

import (
	"regexp"
	"strings"
)

var releaseNumber = regexp.MustCompile(`^v?(\d+\.\d+(\.\d+)?([-+][0-9A-Za-z.+-]+)?)$`)

// Release returns a version without its v, or nothing for a commit, a branch or a pseudo-version.
func Release(version string) string {
	if match := releaseNumber.FindStringSubmatch(version); match != nil && !strings.HasPrefix(match[1], "0.0.0-") {
		return match[1]
	}
	return ""
}
