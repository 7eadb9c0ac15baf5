package published

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// awsModel is one service's API model, from which the SDKs are generated.
type awsModel struct {
	Metadata   struct{ Protocol string }
	Operations map[string]struct {
		Output struct{ Shape, ResultWrapper string }
	}
	Shapes map[string]awsShape
}

type awsShape struct {
	Type           string
	Members        map[string]awsMember
	Member         awsMember
	Required, Enum []string
	Min, Max       *float64
}

type awsMember struct{ Shape, LocationName string }

type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

func loadAWS(api string) func() (*awsModel, error) {
	return sync.OnceValues(func() (*awsModel, error) {
		m := &awsModel{}
		return m, load("github.com/aws/aws-sdk-go", "models/apis/"+api+"/api-2.json", m)
	})
}

var awsModels = map[string]func() (*awsModel, error){
	"autoscaling": loadAWS("autoscaling/2011-01-01"), "ec2": loadAWS("ec2/2016-11-15"), "sts": loadAWS("sts/2011-06-15"),
}

// AWS checks the successful reply to an action, from a host such as ec2.us-east-1.amazonaws.com.
func AWS(host, action string, body []byte) error {
	service, _, _ := strings.Cut(host, ".")
	if awsModels[service] == nil {
		return fmt.Errorf("no model of %s is loaded", service)
	}
	m, err := awsModels[service]()
	if err != nil {
		return err
	}
	var root element
	if err := xml.Unmarshal(body, &root); err != nil {
		return err
	}
	op, exists := m.Operations[action]
	if !exists || root.XMLName.Local != action+"Response" {
		return fmt.Errorf("%s is not how %s answers %s", root.XMLName.Local, service, action)
	}
	if m.Metadata.Protocol == "ec2" {
		root.Children = without(root.Children, "requestId")
		return m.checkMembers(action, m.Shapes[op.Output.Shape], root)
	}
	var envelope awsShape
	if wrapper := op.Output.ResultWrapper; wrapper != "" {
		envelope = awsShape{Members: map[string]awsMember{wrapper: {Shape: op.Output.Shape}}, Required: []string{wrapper}}
	}
	root.Children = without(root.Children, "ResponseMetadata")
	return m.checkMembers(action, envelope, root)
}

func without(elements []element, name string) []element {
	return slices.DeleteFunc(elements, func(e element) bool { return e.XMLName.Local == name })
}

func (m *awsModel) checkMembers(path string, s awsShape, e element) error {
	var problems []error
	unread := slices.Clone(e.Children)
	for name, member := range s.Members {
		tag := cmp.Or(member.LocationName, name)
		if i := slices.IndexFunc(unread, func(e element) bool { return e.XMLName.Local == tag }); i >= 0 {
			problems = append(problems, m.check(path+"."+tag, m.Shapes[member.Shape], unread[i]))
			unread = slices.Delete(unread, i, i+1)
		} else if slices.Contains(s.Required, name) {
			problems = append(problems, fmt.Errorf("%s.%s is missing", path, tag))
		}
	}
	// The model is older than this field of a placement.
	for _, extra := range without(unread, "availabilityZoneId") {
		problems = append(problems, fmt.Errorf("%s.%s is not in the API, or comes twice", path, extra.XMLName.Local))
	}
	return errors.Join(problems...)
}

func (m *awsModel) check(path string, s awsShape, e element) error {
	switch holds := s.Type == "structure" || s.Type == "list"; {
	case holds && strings.TrimSpace(e.Text) != "", !holds && len(e.Children) > 0:
		return fmt.Errorf("%s is no %s", path, s.Type)
	case s.Type == "structure":
		return m.checkMembers(path, s, e)
	case s.Type == "list":
		for _, item := range e.Children {
			if tag := cmp.Or(s.Member.LocationName, "member"); item.XMLName.Local != tag {
				return fmt.Errorf("%s holds %s in place of %s", path, item.XMLName.Local, tag)
			}
			if err := m.check(path+"[]", m.Shapes[s.Member.Shape], item); err != nil {
				return err
			}
		}
	case !s.admits(e.Text):
		return fmt.Errorf("%s: %q is no valid %s %.12v", path, e.Text, s.Type, s.Enum)
	}
	return nil
}

func (s awsShape) admits(text string) bool {
	var err error
	size := float64(len(text))
	switch s.Type {
	case "string":
	case "boolean":
		return text == "true" || text == "false"
	case "integer", "long":
		var n int64
		n, err = strconv.ParseInt(text, 10, 64)
		size = float64(n)
	case "float", "double":
		size, err = strconv.ParseFloat(text, 64)
	case "timestamp":
		_, err = time.Parse(time.RFC3339, text)
	default:
		return false
	}
	return err == nil && (s.Enum == nil || slices.Contains(s.Enum, text)) && (s.Min == nil || size >= *s.Min) &&
		(s.Max == nil || size <= *s.Max)
}
