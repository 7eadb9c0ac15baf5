package apiserver

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// selector is the part of a table that a list or a watch is about.
type selector struct {
	namespace string
	// name is set if the request is for one object alone.
	name   string
	labels labels.Selector
	fields []fieldTerm
}

type fieldTerm struct {
	read  func(Object) string
	value string
	equal bool
}

func (q *request) selector() (*selector, error) {
	s := &selector{namespace: q.namespace}
	if q.namespace != "" {
		q.details = append(q.details, "namespace="+q.namespace)
	}
	if text := q.query.Get("labelSelector"); text != "" {
		q.details = append(q.details, text)
		var err error
		s.labels, err = labels.Parse(text)
		if err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
	}
	if text := q.query.Get("fieldSelector"); text != "" {
		parsed, err := fields.ParseSelector(text)
		if err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
		q.details = append(q.details, parsed.String())
		if q.namespace != "" || !q.table.Namespaced {
			s.name, _ = parsed.RequiresExactMatch("metadata.name")
		}
		for _, term := range parsed.Requirements() {
			read := q.table.rules.field(term.Field)
			if read == nil || term.Field == "metadata.namespace" && q.table.Name == "nodes" {
				return nil, apierrors.NewBadRequest("field label not supported: " + term.Field)
			}
			s.fields = append(s.fields, fieldTerm{read, term.Value, term.Operator != selection.NotEquals})
		}
	}
	return s, nil
}

// scans reports whether a real server would read an object to see if it matches.
func (s *selector) scans(r *revision) bool {
	return (s.namespace == "" || s.namespace == r.name.Namespace) && (s.name == "" || s.name == r.name.Name)
}

func (s *selector) matches(r *revision) bool {
	if r == nil || !s.scans(r) {
		return false
	}
	for _, term := range s.fields {
		if (term.read(r.object()) == term.value) != term.equal {
			return false
		}
	}
	return s.labels == nil || s.labels.Matches(labels.Set(r.object().GetLabels()))
}
