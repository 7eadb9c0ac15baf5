package gce

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/simrun/simrun/internal/gateway"
)

const (
	maxPageSize = 500
	// A page token holds the key of the last item, so that items that come and go shift no page.
	pageTokenPrefix = "after:"
)

type listBody[T any] struct {
	Kind          string `json:"kind"`
	Items         []T    `json:"items,omitempty"`
	NextPageToken string `json:"nextPageToken,omitempty"`
}

// selection is the part of a list that a request asks for.
type selection struct {
	matches func(name string) bool
	after   string
	limit   int
}

var nameFilter = regexp.MustCompile(`^name(?: +(eq|ne) +| *(=|!=) *)(\S+)$`)

// selecting serves a list, unless the real service would refuse its filter or its paging.
func (c *backend) selecting(r request, serve func(selection) gateway.Response) (func() gateway.Response, error) {
	refuse := func(field, why string) (func() gateway.Response, error) {
		return func() gateway.Response { return invalid(field, r.query.Get(field), why) }, nil
	}
	s := selection{
		matches: func(string) bool { return true },
		limit:   min(cmp.Or(c.w.Scenario.API.PageSize, maxPageSize), maxPageSize),
	}
	if filter := strings.TrimSpace(r.query.Get("filter")); filter != "" {
		parts := nameFilter.FindStringSubmatch(unwrap(filter, "()"))
		if parts == nil {
			return nil, fmt.Errorf("the filter %q is not modelled: only one comparison of name is", filter)
		}
		pattern := unwrap(unwrap(parts[3], `""`), "''")
		if parts[2] != "" {
			if strings.Contains(pattern, "*") {
				return nil, fmt.Errorf("the wildcard in the filter %q is not modelled", filter)
			}
			pattern = regexp.QuoteMeta(pattern)
		}
		re, err := regexp.Compile(pattern)
		if err != nil {
			return refuse("filter", "Invalid list filter expression.")
		}
		re.Longest()
		wanted := parts[1] == "eq" || parts[2] == "="
		s.matches = func(name string) bool { return (re.FindString(name) == name) == wanted }
	}
	if r.query.Has("maxResults") {
		asked, err := strconv.Atoi(r.query.Get("maxResults"))
		if err != nil || asked < 0 || asked > maxPageSize {
			return refuse("maxResults", "Must be between 0 and 500.")
		}
		s.limit = min(s.limit, cmp.Or(asked, maxPageSize))
	}
	if token := r.query.Get("pageToken"); token != "" {
		var ours bool
		s.after, ours = strings.CutPrefix(token, pageTokenPrefix)
		if !ours {
			return refuse("pageToken", "Invalid page token.")
		}
	}
	return func() gateway.Response { return serve(s) }, nil
}

// unwrap takes a pair of brackets or quotes off a text that has them.
func unwrap(text, pair string) string {
	if len(text) >= 2 && text[0] == pair[0] && text[len(text)-1] == pair[1] {
		return text[1 : len(text)-1]
	}
	return text
}

type listable interface {
	listName() string
	// listKey grows along the list.
	listKey() string
}

func (m *mig) listName() string { return m.Name }
func (m *mig) listKey() string  { return m.Name }

// Instances are listed in order of creation, since their names are the client's invention.
func (in *instance) listName() string { return in.name }
func (in *instance) listKey() string  { return fmt.Sprintf("%010d", in.serial) }

func pageOf[T listable](all []T, s selection) (page []T, nextToken string) {
	for _, item := range all {
		if s.after != "" && item.listKey() <= s.after || !s.matches(item.listName()) {
			continue
		}
		if len(page) == s.limit {
			return page, pageTokenPrefix + page[len(page)-1].listKey()
		}
		page = append(page, item)
	}
	return page, ""
}

// listInZone returns the call for a zonal list.
func (c *backend) listInZone(r request, serve func(selection) gateway.Response) (*gateway.Call, error) {
	apply, err := c.selecting(r, serve)
	return &gateway.Call{Summary: strings.TrimSpace(r.zone + " " + r.query.Get("filter")), Apply: apply}, err
}
