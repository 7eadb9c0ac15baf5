package fake

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/simrun/simrun/internal/autoscaler/driver"
)

// router finds a request's routes by the rules of http.ServeMux.
type router struct {
	mux       *http.ServeMux
	byPattern map[string][]Route
}

func newRouter(routes []Route) (r router, err error) {
	// A ServeMux panics at a pattern that is malformed or that conflicts with another.
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("%v", problem)
		}
	}()
	r = router{http.NewServeMux(), map[string][]Route{}}
	for _, route := range routes {
		earlier := r.byPattern[route.Pattern]
		if len(earlier) == 0 {
			r.mux.HandleFunc(route.Pattern, func(http.ResponseWriter, *http.Request) {})
		} else if last := earlier[len(earlier)-1]; last.When == nil {
			return r, fmt.Errorf("the route %s takes every request of %s; give it a When", last.Op, route.Op)
		}
		r.byPattern[route.Pattern] = append(earlier, route)
	}
	return r, nil
}

// match returns the routes whose pattern fits, and a request that holds the values of its wildcards.
func (r router) match(raw *driver.Request) ([]Route, *http.Request) {
	matched := &http.Request{Method: raw.Method, URL: raw.URL, Host: raw.URL.Hostname()}
	answer := httptest.NewRecorder()
	r.mux.ServeHTTP(answer, matched)
	if answer.Code != http.StatusOK {
		return nil, matched
	}
	return r.byPattern[matched.Pattern], matched
}
