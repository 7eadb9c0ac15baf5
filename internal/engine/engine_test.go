package engine

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/apiserver"
	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func TestEveryVerbOfTheFormatIsPlayed(t *testing.T) {
	var names []string
	for _, verb := range scenariofile.Verbs() {
		names = append(names, verb.Name)
	}
	require.Equal(t, names, slices.Sorted(maps.Keys(verbs)))
}

// starts is a process that only notes when it is started.
type starts struct {
	*Engine
	at []time.Duration
}

func (s *starts) Start() { s.at = append(s.at, s.Now()) }

func (s *starts) Kill() {}

// attach runs an hour of a cloud that has no servers.
func attach(timeline ...scenarios.Step) *starts {
	w := world.New(&scenarios.Scenario{Timeline: timeline}, nodeshape.Naming{})
	s := &starts{Engine: New(w, func(*world.World, *apiserver.API) cloud.Cloud { return emptyCloud{} }, unwitnessed{})}
	s.Engine.Start(time.Hour)
	s.Host(0).Attach(s)
	return s
}

type emptyCloud struct{ cloud.Cloud }

func (emptyCloud) Services() []gateway.Service { return nil }

func TestAnAutoscalerThatKeepsExitingIsBackedOff(t *testing.T) {
	s := attach()
	for len(s.at) < 8 {
		s.Advance(s.Next())
		s.Host(0).Exited(driver.Exit{})
	}
	var waits []time.Duration
	for i := range 7 {
		waits = append(waits, (s.at[i+1]-s.at[i])/time.Second)
	}
	require.Equal(t, []time.Duration{10, 20, 40, 80, 160, 300, 300}, waits)
}

func TestOverlappingRestartsKeepItDownUntilTheLaterEnds(t *testing.T) {
	s := attach(
		scenarios.Step{At: time.Minute, Restart: &scenarios.Restart{For: 10 * time.Minute}},
		scenarios.Step{At: 2 * time.Minute, Restart: &scenarios.Restart{For: 10 * time.Second}},
	)
	s.Advance(time.Hour)
	require.Equal(t, []time.Duration{0, 11 * time.Minute}, s.at)
	require.True(t, s.Done())
}

func TestAnUnknownAddressEndsTheRun(t *testing.T) {
	s := attach()
	s.Submit(&driver.Request{Method: http.MethodGet, URL: &url.URL{Scheme: "https", Host: "elsewhere.invalid"}}, nil)
	require.True(t, s.Done())
	require.ErrorContains(t, s.Err(), "GET https://elsewhere.invalid")
}
