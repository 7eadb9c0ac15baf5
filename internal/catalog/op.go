package catalog

import "strings"

// Op is one operation of a fake service, such as aws.SetDesiredCapacity or kube.nodes.update.
type Op struct {
	Name  string
	Write bool
	// Cloud is set on the operations that cloud.read and cloud.write cover.
	Cloud bool
}

// Matches reports whether a scenario's pattern covers the operation.
func (o Op) Matches(pattern string) bool {
	class := "read"
	if o.Write {
		class = "write"
	}
	if glob(pattern, o.Name) || o.Cloud && glob(pattern, "cloud."+class) {
		return true
	}
	return strings.HasPrefix(o.Name, "kube.") && glob(pattern, o.Name[:strings.LastIndexByte(o.Name, '.')+1]+class)
}

// glob differs from path.Match in that * also crosses the slash of a subresource.
func glob(pattern, name string) bool {
	head, rest, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == name
	}
	if !strings.HasPrefix(name, head) {
		return false
	}
	name = name[len(head):]
	for {
		part, after, more := strings.Cut(rest, "*")
		if !more {
			return strings.HasSuffix(name, part)
		}
		_, tail, found := strings.Cut(name, part)
		if !found {
			return false
		}
		name, rest = tail, after
	}
}
