package apiserver

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"sort"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/simrun/simrun/internal/gateway"
)

// listOptions are the options of a list or a watch.
type listOptions struct {
	internalversion.ListOptions
	selector *selector
	// version is 0 for any.
	version uint64
}

func (q *request) listOptions() (*listOptions, error) {
	o := &listOptions{ListOptions: internalversion.ListOptions{
		Watch: q.verb == watch, AllowWatchBookmarks: q.flag("allowWatchBookmarks"), Continue: q.query.Get("continue"),
		ResourceVersion:      q.query.Get("resourceVersion"),
		ResourceVersionMatch: metav1.ResourceVersionMatch(q.query.Get("resourceVersionMatch")),
	}}
	if q.query.Has("sendInitialEvents") {
		o.SendInitialEvents = new(q.flag("sendInitialEvents"))
	}
	var err error
	o.selector, err = q.selector()
	if err != nil {
		return nil, err
	}
	problems := validation.ValidateListOptions(&o.ListOptions, q.table.api.world.Model.Bool(watchList))
	if len(problems) > 0 {
		return nil, apierrors.NewInvalid(schema.GroupKind{Group: metav1.GroupName, Kind: "ListOptions"}, "", problems)
	}
	o.version, err = q.number("resourceVersion")
	if err != nil && o.Watch {
		err = statusError(http.StatusInternalServerError, "", err.Error())
	}
	return o, err
}

// number returns 0 for a parameter that is absent or negative.
func (q *request) number(name string) (uint64, error) {
	text := q.query.Get(name)
	if text == "" {
		return 0, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, apierrors.NewBadRequest(fmt.Sprintf("invalid %s: %v", name, err))
	}
	return uint64(max(n, 0)), nil
}

// page is a place in a listing of one version.
type page struct {
	version uint64
	// after is the key of the last object sent.
	after string
}

func (p page) token() string {
	return base64.RawURLEncoding.EncodeToString([]byte(formatVersion(p.version) + " " + p.after))
}

func parsePage(token string) (p page, err error) {
	text, err := base64.RawURLEncoding.DecodeString(token)
	if err == nil {
		version, after, _ := strings.Cut(string(text), " ")
		p.after = after
		p.version, err = strconv.ParseUint(version, 10, 64)
	}
	if err != nil {
		return p, apierrors.NewBadRequest("invalid continue token: " + err.Error())
	}
	return p, nil
}

func (q *request) prepareList() (action, error) {
	o, err := q.listOptions()
	if err != nil {
		return nil, err
	}
	limit, err := q.number("limit")
	if err != nil {
		return nil, err
	}
	// A client that sets no limit does not expect pages. The watch cache, which serves version 0, ignores it.
	if size := uint64(q.table.api.world.Scenario.API.PageSize); size > 0 {
		limit = min(limit, size)
	} else if o.ResourceVersion == "0" {
		limit = 0
	}
	var from page
	switch {
	case o.Continue != "" && o.version != 0:
		return nil, apierrors.NewBadRequest("specifying resource version is not allowed when using continue")
	case o.Continue != "":
		from, err = parsePage(o.Continue)
		if err != nil {
			return nil, err
		}
		q.details = append(q.details, "continued")
	case o.ResourceVersionMatch == metav1.ResourceVersionMatchExact, o.ResourceVersionMatch == "" && limit > 0:
		from.version = o.version
	}
	return func() (gateway.Response, error) { return q.list(o, from, int(limit)) }, nil
}

func (q *request) list(o *listOptions, from page, limit int) (gateway.Response, error) {
	t := q.table
	if asked := max(o.version, from.version); asked > t.api.version {
		return gateway.Response{}, versionTooLarge(asked, t.api.version)
	}
	if from.version == 0 {
		from.version = max(t.latest, o.version)
	}
	if from.version < t.oldest {
		return gateway.Response{}, apierrors.NewResourceExpired("The resourceVersion for the provided list is too old.")
	}
	rest := t.at(from.version)
	rest = rest[sort.Search(len(rest), func(i int) bool { return rest[i].key > from.after }):]
	meta := metav1.ListMeta{ResourceVersion: formatVersion(from.version)}
	var items []*revision
	for i, r := range rest {
		if !o.selector.scans(r) {
			continue
		}
		// A full page ends before the next object is read, so the last page may be empty.
		if limit > 0 && len(items) == limit {
			meta.Continue = page{from.version, items[limit-1].key}.token()
			meta.RemainingItemCount = o.selector.count(rest[i:])
			break
		}
		if o.selector.matches(r) {
			items = append(items, r)
		}
	}
	response := q.format.reply(http.StatusOK, t.apiVersion, t.Kind+"List", q.format.list(t, &meta, items))
	response.Shows = t.shows(items...)
	return response, nil
}

// count returns nil where a real server would have to read the objects to tell.
func (s *selector) count(revisions []*revision) *int64 {
	if s.labels != nil || len(s.fields) > 0 {
		return nil
	}
	var n int64
	for _, r := range revisions {
		if s.matches(r) {
			n++
		}
	}
	return &n
}
