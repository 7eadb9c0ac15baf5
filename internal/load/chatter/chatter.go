// Package chatter knows the lines that kubectl and helm print beside their documents, which land in a file when
// both of their outputs are saved.
package chatter

import (
	"errors"
	"regexp"
)

var (
	remark  = regexp.MustCompile(`^(Warning: |WARNING: |Pulled: |Digest: sha256:|[IWE]\d{4} \d\d:|No resources found)`)
	failure = regexp.MustCompile(`^(Error from server|[Ee]rror: |Unable to connect|An error occurred \()`)
)

// ErrFailed is for a line that says that the tool did not print all that it was asked for.
var ErrFailed = errors.New("this is an error of the tool that wrote the file, so objects are missing; run it again")

// Is reports whether a line can be passed over. It returns ErrFailed for one that must not be.
func Is(line []byte) (bool, error) {
	if len(line) == 0 || line[0] == ' ' || line[0] == '-' {
		return false, nil
	}
	if failure.Match(line) {
		return false, ErrFailed
	}
	return remark.Match(line), nil
}
