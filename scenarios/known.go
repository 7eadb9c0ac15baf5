package scenarios

import (
	"fmt"

	"github.com/Masterminds/semver/v3"
)

// CoversVersion reports whether the entry is about this version of its autoscaler.
func (known Known) CoversVersion(version string) (bool, error) {
	if known.Versions == "" {
		return true, nil
	}
	versions, err := semver.NewConstraint(known.Versions)
	if err != nil {
		return false, fmt.Errorf("the versions of the known entry on line %d: %w", known.Line, err)
	}
	v, err := semver.NewVersion(version)
	if err != nil {
		return false, fmt.Errorf("the known entry on line %d is for versions %s, but this autoscaler's version was not found; give it with --autoscaler-version",
			known.Line, known.Versions)
	}
	// A vendor's suffix, as in 1.30.2-gke.1, is no pre-release.
	return versions.Check(semver.New(v.Major(), v.Minor(), v.Patch(), "", "")), nil
}
