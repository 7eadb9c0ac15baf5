package aws

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/cluster"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/providers/fake/internal/rest"
	"github.com/simrun/simrun/scenarios"
)

// The services, by the first label of their host.
const (
	autoScaling = "autoscaling"
	ec2         = "ec2"
	iam         = "iam"
	pricing     = "api"
	sqs         = "sqs"
	ssm         = "ssm"
	sts         = "sts"
)

var namespaces = map[string]string{
	autoScaling: "http://autoscaling.amazonaws.com/doc/2011-01-01/",
	ec2:         "http://ec2.amazonaws.com/doc/2016-11-15/",
	iam:         "https://iam.amazonaws.com/doc/2010-05-08/",
	sts:         "https://sts.amazonaws.com/doc/2011-06-15/",
}

func speaksJSON(service string) bool { return namespaces[service] == "" }

func parseQuery(r *driver.Request) (q query, err error) {
	q.service, _, _ = strings.Cut(r.URL.Hostname(), ".")
	if _, target, ok := strings.Cut(r.Header.Get("X-Amz-Target"), "."); ok {
		q.action, err = target, json.Unmarshal(r.Body, &q.json)
	} else if !speaksJSON(q.service) {
		q.Values, err = url.ParseQuery(cmp.Or(string(r.Body), r.URL.RawQuery))
		q.action = q.Get("Action")
	}
	return q, err
}

func failQuery(service string, f gateway.Failure) gateway.Response {
	status, code, message := http.StatusInternalServerError, "InternalFailure", "The request processing has failed because of an unknown error."
	switch {
	case f.Effect == scenarios.EffectThrottle && service == ec2:
		status, code, message = http.StatusServiceUnavailable, "RequestLimitExceeded", "Request limit exceeded."
	case f.Effect == scenarios.EffectThrottle && speaksJSON(service):
		status, code, message = http.StatusBadRequest, "ThrottlingException", "Rate exceeded"
	case f.Effect == scenarios.EffectThrottle:
		status, code, message = http.StatusBadRequest, "Throttling", "Rate exceeded"
	case f.Effect == scenarios.EffectConflict && service == ec2:
		status, code, message = http.StatusBadRequest, "IncorrectState", "The resource is in an incorrect state for the request."
	case f.Effect == scenarios.EffectConflict && !speaksJSON(service):
		status, code, message = http.StatusBadRequest, "ScalingActivityInProgress", "A scaling activity is in progress."
	case service == ec2:
		code, message = "InternalError", "An internal error has occurred."
	}
	return query{service: service}.fail(cmp.Or(f.Status, status), cmp.Or(f.Code, code), message)
}

// query is one request.
type query struct {
	url.Values
	service, action string
	// json is the body of a request to a service that takes no form.
	json jsonRequest
}

// list returns the values of prefix.1, prefix.2 and so on.
func (q query) list(prefix string) []string { return q.fields(prefix, "") }

// fields returns the values of prefix.1 + suffix, prefix.2 + suffix and so on.
func (q query) fields(prefix, suffix string) (values []string) {
	for n := 1; ; n++ {
		value, ok := q.Values[prefix+"."+strconv.Itoa(n)+suffix]
		if !ok {
			return values
		}
		values = append(values, value[0])
	}
}

// page returns the bounds of the page that the request asks for out of total items.
func (c *backend) page(q query, total, size, largest int) (from, to int, next string, refusal *gateway.Response) {
	if text := cmp.Or(q.Get("MaxRecords"), q.Get("MaxResults")); text != "" {
		n, err := strconv.Atoi(text)
		if err != nil || n < 1 || n > largest {
			return 0, 0, "", new(q.invalid("The size of a page must be between 1 and %d", largest))
		}
		size = n
	}
	if forced := c.world.Scenario.API.PageSize; forced > 0 {
		size = min(size, forced)
	}
	if token := q.Get("NextToken"); token != "" {
		n, err := strconv.Atoi(strings.TrimPrefix(token, "page-"))
		if err != nil || n < 0 {
			return 0, 0, "", new(q.fail(http.StatusBadRequest, "InvalidNextToken", "The token is invalid."))
		}
		from = min(n, total)
	}
	to = min(from+size, total)
	if to < total {
		next = "page-" + strconv.Itoa(to)
	}
	return from, to, next, nil
}

// requestID is fixed, so that two answers that say the same are the same.
const requestID = "00000000-0000-4000-8000-000000000000"

// reply wraps a result struct, which may be nil, in its service's envelope.
func reply[Result any](q query, result *Result) gateway.Response {
	var body bytes.Buffer
	encoder := xml.NewEncoder(&body)
	root := xml.Name{Space: namespaces[q.service], Local: q.action + "Response"}
	var err error
	if q.service == ec2 {
		err = encoder.EncodeElement(result, xml.StartElement{Name: root})
	} else {
		body.WriteString("<" + root.Local + ` xmlns="` + root.Space + `">`)
		err = encoder.EncodeElement(result, xml.StartElement{Name: xml.Name{Local: q.action + "Result"}})
		body.WriteString("<ResponseMetadata><RequestId>" + requestID + "</RequestId></ResponseMetadata></" + root.Local + ">")
	}
	if err != nil {
		panic(err)
	}
	return gateway.Reply(http.StatusOK, "text/xml", body.Bytes())
}

func (q query) done() gateway.Response { return reply[struct{}](q, nil) }

func (q query) fail(status int, code, message string) gateway.Response {
	if speaksJSON(q.service) {
		return jsonError(status, code, message)
	}
	detail := "<Code>" + escape(code) + "</Code><Message>" + escape(message) + "</Message>"
	body := "<Response><Errors><Error>" + detail + "</Error></Errors><RequestID>" + requestID + "</RequestID></Response>"
	if q.service != ec2 {
		side := "Sender"
		if status >= http.StatusInternalServerError {
			side = "Receiver"
		}
		body = `<ErrorResponse xmlns="` + namespaces[q.service] + `"><Error><Type>` + side + "</Type>" + detail +
			"</Error><RequestId>" + requestID + "</RequestId></ErrorResponse>"
	}
	response := gateway.Reply(status, "text/xml", []byte(body))
	response.Note = code
	return response
}

func (q query) invalid(format string, args ...any) gateway.Response {
	return q.fail(http.StatusBadRequest, "ValidationError", fmt.Sprintf(format, args...))
}

func escape(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // A Builder does not fail.
	return escaped.String()
}

func timestamp(w *cluster.Cluster, at time.Duration) string {
	return w.Time(at).Format("2006-01-02T15:04:05.000Z")
}

// aboutGroups records which of the named groups exist.
func (c *backend) aboutGroups(call *gateway.Call, names ...string) {
	for _, name := range names {
		if a := c.group(name); a != nil && !slices.Contains(call.Groups, a.Group) {
			call.Groups = append(call.Groups, a.Group)
		}
	}
}

// aboutInstances records the groups of the instances, and returns them as a summary names them.
func (c *backend) aboutInstances(call *gateway.Call, ids ...string) string {
	names := make([]string, len(ids))
	for n, id := range ids {
		names[n] = strconv.Quote(id)
		if i := c.instances[id]; i != nil {
			names[n] = i.Name
			if !i.Group.Deleted && !slices.Contains(call.Groups, i.Group) {
				call.Groups = append(call.Groups, i.Group)
			}
		}
	}
	slices.Sort(names)
	return strings.Join(names, ",")
}

// jsonRequest has the fields of every action that speaks JSON.
type jsonRequest struct {
	Name, QueueName, ReceiptHandle                          string
	MaxNumberOfMessages, VisibilityTimeout, WaitTimeSeconds int
	Filters                                                 []productFilter
}

type productFilter struct{ Field, Value string }

func jsonError(status int, code, message string) gateway.Response {
	response := rest.JSON(status, struct {
		Type    string `json:"__type"`
		Message string `json:"message"`
	}{code, message})
	response.Note = code
	return response
}
