package cluster

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/world"
)

// forcedDetach is how long the attach-detach controller waits for a kubelet to unmount a volume that no pod needs.
const forcedDetach = 6 * time.Minute

// releaseClaims frees the volumes of a pod that has gone. Those that no kubelet unmounts stay attached for a while.
func (cl *Cluster) releaseClaims(gone *world.Pod) {
	n := gone.Node
	for _, c := range gone.Claims {
		use := cl.useOf(c)
		use.pods = without(use.pods, gone)
		if gone.Started && (n.Removed || !n.Server.Kubelet.Heard) && exclusive(c) {
			use.detach.Stop()
			use.mountedOn = n
			cl.stateOf(n).mounted = append(cl.stateOf(n).mounted, c)
			cl.As(world.Cause{}, func() { use.detach = cl.After(forcedDetach, func() { cl.detach(c, n) }) })
		}
		cl.startWaiters(c)
	}
}

// unmount is what a kubelet that is heard again does with the volumes that it was left with.
func (cl *Cluster) unmount(n *world.Node) {
	state := cl.stateOf(n)
	for _, c := range state.mounted {
		cl.detach(c, n)
	}
	state.mounted = nil
}

func (cl *Cluster) detach(c *world.Claim, from *world.Node) {
	if use := cl.useOf(c); use.mountedOn == from {
		use.detach.Stop()
		use.mountedOn = nil
		cl.startWaiters(c)
	}
}

func (cl *Cluster) startWaiters(c *world.Claim) {
	for _, p := range cl.useOf(c).pods {
		if !p.Started && !p.Terminating && p.Node.Server.Kubelet.Heard {
			cl.startPod(p)
			cl.touchPod(p, world.PodChanged)
		}
	}
}

// awaitsVolume reports whether another node still has a disk of the pod's attached. The scheduler ignores that.
func (cl *Cluster) awaitsVolume(p *world.Pod) bool {
	return slices.ContainsFunc(p.Claims, func(c *world.Claim) bool {
		use := cl.useOf(c)
		return exclusive(c) && cmp.Or(use.mountedOn, use.pods[0].Node) != p.Node
	})
}

// exclusive reports whether the claim's volume is attached to one node at a time.
func exclusive(c *world.Claim) bool {
	return attachedBy(c) != "" && !slices.Contains(c.Spec.AccessModes, corev1.ReadWriteMany) &&
		!slices.Contains(c.Spec.AccessModes, corev1.ReadOnlyMany)
}

// attachedBy names the driver that attaches the claim's volume to a node, or is "" if none does.
func attachedBy(c *world.Claim) (driver string) {
	if c.Volume != nil {
		driver = cmp.Or(c.Volume.Spec.CSI, &corev1.CSIPersistentVolumeSource{}).Driver
	} else if c.Class != nil {
		driver = c.Class.Provisioner
	}
	if manifest.TopologyOf(driver) != corev1.LabelTopologyZone {
		return ""
	}
	return driver
}
