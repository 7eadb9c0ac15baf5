package clusterapi

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// nodeStartupTimeout is a MachineHealthCheck's default for a Machine that has never had a Node.
const nodeStartupTimeout = 10 * time.Minute

// member is one replica of a group: a Machine, a server, or both.
type member struct {
	group *group
	// set is nil in a pool.
	set     *machineSet
	name    string
	created time.Duration
	// server is nil until a launch succeeds.
	server *world.Server
	// markedBy is who wrote the delete mark.
	markedBy           world.Cause
	outdated           bool
	timer, healthCheck *world.Timer
	launchRetry        backoff
	deletion
}

func (g *group) newMember(set *machineSet) *member {
	c, prefix := g.cloud, g.Name
	if set != nil {
		prefix = set.name
	}
	m := &member{group: g, set: set, name: c.generateName(prefix), created: c.world.Now()}
	g.members, c.members[m.name] = append(g.members, m), m
	return m
}

// object returns nil if the member has no Machine.
func (m *member) object() *machine { return m.group.cloud.machines.Get(Namespace, m.name) }

func (m *member) edit(change func(*machine)) { m.group.cloud.machines.Edit(Namespace, m.name, change) }

func (m *member) marked() bool {
	o := m.object()
	return o != nil && annotated(o, markAnnotation)
}

func (m *member) syncMark() {
	if m.server != nil {
		m.group.cloud.world.SetCloudMark(m.server, m.marked())
	}
}

// available goes by the Node, as the controllers do, and not by whether the server runs.
func (m *member) available() bool {
	if m.deleting || m.server == nil || !m.server.State.Ready {
		return false
	}
	o := m.object()
	return o == nil || !o.Status.failed()
}

func (m *member) unreachable() bool {
	return m.server != nil && m.server.Node != nil && m.server.Node.Ready == world.Unknown
}

// healthy is a MachineSet's view as it picks whom to remove, which makes no guess about an Unknown Node.
func (m *member) healthy() bool {
	if m.group.cloud.model.Bool(unknownIsHealthy) {
		return m.unreachable() || m.server != nil && m.server.State.Ready
	}
	return m.available()
}

func (m *member) putMachine() {
	g, c := m.group, m.group.cloud
	if !g.hasMachines() {
		return
	}
	kind, owner := scenarios.MachinePool, g.object()
	if m.set != nil {
		kind, owner = scenarios.MachineSet, m.set.object()
	}
	o := &machine{
		ObjectMeta: c.newMeta(m.name, m.created, owner.Spec.Template.Metadata.Labels),
		Spec:       owner.Spec.Template.Spec,
	}
	if m.set != nil {
		o.Labels = with(o.Labels, setLabel, m.set.name)
	}
	o.OwnerReferences, o.Finalizers = c.ownedBy(kind, owner), []string{machineFinalizer}
	o.Spec.InfrastructureRef = c.providerReference(providerMachineKind, m.name)
	if m.server != nil {
		m.showServer(o)
	}
	m.showStatus(o)
	c.machines.Put(o)
}

func (m *member) showServer(o *machine) {
	o.Spec.ProviderID, o.Spec.FailureDomain = m.server.ProviderID, m.group.cloud.world.CloudZone(m.server.Zone)
	o.Generation++
}

func (m *member) showStatus(o *machine) {
	c, status := m.group.cloud, &o.Status
	if m.server != nil && m.server.Node != nil {
		status.NodeRef = reference{APIVersion: "v1", Kind: "Node", Name: m.server.NodeName}
		if c.v1beta2() {
			status.NodeRef = reference{Name: m.server.NodeName}
		}
	}
	healthy, reason := metav1.ConditionFalse, "NodeNotHealthy"
	if m.server != nil && m.server.State.Ready {
		healthy, reason = metav1.ConditionTrue, "NodeHealthy"
	}
	if m.unreachable() && c.model.Bool(unknownIsHealthy) {
		healthy, reason = metav1.ConditionUnknown, "NodeHealthUnknown"
	}
	if len(status.Conditions) == 0 || status.Conditions[0].Status != healthy {
		status.Conditions = []condition{
			{Type: "NodeHealthy", Status: healthy, LastTransitionTime: c.world.Timestamp(c.world.Now())},
		}
		if c.v1beta2() {
			status.Conditions[0].Reason, status.Conditions[0].Message = reason, new("")
		}
	}
	switch {
	case o.DeletionTimestamp != nil:
		status.Phase = "Deleting"
	case status.Phase == "Provisioning" && status.NodeRef.Name == "" && status.FailureReason == "" &&
		(c.model.Bool(failedPhase) || status.failed()):
		// Some providers hold a Machine in this phase while they report a passing error.
	case status.failure != failure{} && c.model.Bool(failedPhase):
		status.Phase = "Failed"
	case status.NodeRef.Name != "":
		status.Phase = "Running"
	case m.server != nil:
		status.Phase = "Provisioned"
	case c.model.Bool(failedPhase):
		status.Phase = "Pending"
	default:
		status.Phase = "Provisioning"
	}
}

func (m *member) wake() {
	c := m.group.cloud
	c.wake(&m.timer, c.model.Duration(machineDelay), m.reconcile)
}

func (m *member) wakeOwner() {
	if m.set != nil {
		m.set.wake()
	} else {
		m.group.wake()
	}
}

// reconcile is the Machine controller.
func (m *member) reconcile() {
	o := m.object()
	if o != nil && annotated(o, pausedAnnotation) {
		return
	}
	if m.deleting {
		m.edit(m.showStatus)
		m.group.cloud.world.As(m.deletedBy, m.continueDeletion)
		return
	}
	if m.server == nil && !o.Status.failed() {
		m.provision()
	}
	m.edit(func(o *machine) {
		if !slices.Contains(o.Finalizers, machineFinalizer) {
			o.Finalizers = append(slices.Clip(o.Finalizers), machineFinalizer)
		}
		m.showStatus(o)
	})
	m.checkHealth()
	m.wakeOwner()
}

// checkHealth is a MachineHealthCheck with no limit on how many Machines may be unhealthy.
func (m *member) checkHealth() {
	c := m.group.cloud
	patience := c.model.Duration(healthCheck)
	if patience == 0 || m.set == nil {
		return
	}
	m.healthCheck.Stop()
	var due time.Duration
	switch status := m.object().Status; {
	case m.available():
		return
	case status.failed():
	case status.NodeRef.Name == "":
		due = m.created + nodeStartupTimeout
	case m.server != nil && m.server.Node != nil:
		due = m.server.Node.Transition + patience
	}
	c.wake(&m.healthCheck, due-c.world.Now(), func() { m.delete(false) })
}
