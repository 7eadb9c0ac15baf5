package scenarios

// Autoscaler says what is under test and how it is configured. A program alongside it has the same keys.
type Autoscaler struct {
	// Name is what steps and --binary call it. It is empty to go by its kind.
	Name    string           `yaml:"name"`
	Kind    string           `yaml:"kind" default:"reference" oneof:"reference escalator cluster-autoscaler karpenter command none descheduler"`
	Args    []string         `yaml:"args"`
	Config  *EscalatorConfig `yaml:"config"`
	Defects []string         `yaml:"defects"`
	Loop    bool             `yaml:"loop" default:"true"`
	// ServiceAccount is NAMESPACE/NAME. With one, it may do only what the roles among the objects allow.
	ServiceAccount string `yaml:"serviceAccount"`

	// The rest reaches only a program that runs as a binary.
	Env           map[string]string `yaml:"env"`
	LivenessProbe *Probe            `yaml:"livenessProbe"`
	// Replicas is 0 for one copy that elects no leader.
	Replicas int `yaml:"replicas" is:"positive"`
	// Files holds contents by name: in its working folder, or at an absolute path as if mounted there.
	Files map[string]string `yaml:"files"`
	// Ports are those on which the other programs reach it, at 127.0.0.1.
	Ports []int `yaml:"ports"`
}

// Probe has Kubernetes' shape and defaults. It asks cluster-autoscaler's endpoint unless told otherwise.
type Probe struct {
	HTTPGet             HTTPGet `yaml:"httpGet"`
	InitialDelaySeconds int     `yaml:"initialDelaySeconds"`
	PeriodSeconds       int     `yaml:"periodSeconds" default:"10" is:"positive"`
	TimeoutSeconds      int     `yaml:"timeoutSeconds" default:"1" is:"positive"`
	FailureThreshold    int     `yaml:"failureThreshold" default:"3" is:"positive"`
}

// HTTPGet is where a Probe asks.
type HTTPGet struct {
	Path string `yaml:"path" default:"/health-check"`
	Port int    `yaml:"port" default:"8085" is:"positive"`
}

// Programs returns the autoscaler, and then the programs alongside it.
func (s *Scenario) Programs() []Autoscaler { return append([]Autoscaler{s.Autoscaler}, s.Alongside...) }
