package manifest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/prose"
)

// The drivers of the classes that are assumed for a claim whose own the scenario lacks.
const (
	assumedDisk  = "disk.simrun.invalid"
	assumedShare = "file.simrun.invalid"
)

var (
	sharedDriver = regexp.MustCompile(`efs|nfs|fsx|file|smb|ceph|longhorn|manila|s3|fuse`)
	localDriver  = regexp.MustCompile(`local|lvm|hostpath|no-provisioner`)
	// migrated holds the CSI driver that has taken over from each of Kubernetes' own provisioners.
	migrated = map[string]string{
		"kubernetes.io/aws-ebs": "ebs.csi.aws.com", "kubernetes.io/gce-pd": "pd.csi.storage.gke.io",
		"kubernetes.io/cinder": "cinder.csi.openstack.org", "kubernetes.io/azure-disk": "disk.csi.azure.com",
	}
)

// TopologyOf returns the label of a node that a driver's new volume is tied to, or "" for none. It
// goes by the driver's name. Only a zonal volume is attached, and so counts against a node's limit.
func TopologyOf(driver string) string {
	switch {
	case driver == "" || sharedDriver.MatchString(driver):
		return ""
	case localDriver.MatchString(driver):
		return corev1.LabelHostname
	}
	return corev1.LabelTopologyZone
}

// StorageClass returns the class of that name, or nil.
func (c *Cluster) StorageClass(name string) *storagev1.StorageClass {
	if i := slices.IndexFunc(c.StorageClasses, func(s *storagev1.StorageClass) bool { return s.Name == name }); i >= 0 {
		return c.StorageClasses[i]
	}
	return nil
}

// Drivers lists the storage drivers that the classes and the volumes name.
func (c *Cluster) Drivers() (drivers []string) {
	for _, class := range c.StorageClasses {
		drivers = append(drivers, class.Provisioner)
	}
	for _, volume := range c.Volumes {
		if volume.Spec.CSI != nil {
			drivers = append(drivers, volume.Spec.CSI.Driver)
		}
	}
	slices.Sort(drivers)
	return slices.Compact(drivers)
}

func (c *Cluster) addStorageClass(class *storagev1.StorageClass) {
	class.Provisioner = cmp.Or(migrated[class.Provisioner], class.Provisioner)
	class.VolumeBindingMode = cmp.Or(class.VolumeBindingMode, new(storagev1.VolumeBindingImmediate))
	for _, term := range class.AllowedTopologies {
		for i, allowed := range term.MatchLabelExpressions {
			r := corev1.NodeSelectorRequirement{Key: allowed.Key, Values: allowed.Values}
			c.fitRequirement(&r)
			if len(r.Values) == 0 {
				r.Values = []string{"linux"}
			}
			term.MatchLabelExpressions[i] = corev1.TopologySelectorLabelRequirement{Key: r.Key, Values: r.Values}
		}
	}
	c.StorageClasses = append(c.StorageClasses, class)
}

// addVolume turns the zone label of an older volume into the node affinity that it stands for.
func (c *Cluster) addVolume(path string, volume *corev1.PersistentVolume) {
	spec := &volume.Spec
	zone := cmp.Or(volume.Labels[corev1.LabelTopologyZone], volume.Labels[corev1.LabelFailureDomainBetaZone])
	if spec.NodeAffinity == nil && zone != "" {
		spec.NodeAffinity = TiedTo(corev1.LabelTopologyZone, strings.Split(zone, "__")...)
	}
	kept := map[string]string{}
	for key, value := range volume.Labels {
		if key := StandardKey(key); key == corev1.LabelTopologyZone || key == corev1.LabelTopologyRegion {
			continue
		}
		kept[key] = value
	}
	volume.Labels, spec.VolumeMode = kept, cmp.Or(spec.VolumeMode, new(corev1.PersistentVolumeFilesystem))
	if spec.NodeAffinity != nil {
		c.fitNodeSelector(path+".spec.nodeAffinity", spec.NodeAffinity.Required)
	}
	if spec.ClaimRef != nil {
		spec.ClaimRef = &corev1.ObjectReference{Namespace: spec.ClaimRef.Namespace, Name: spec.ClaimRef.Name}
	}
	c.Volumes = append(c.Volumes, volume)
}

// TiedTo returns the affinity of a volume for the nodes that have one of the values under a label.
func TiedTo(key string, values ...string) *corev1.VolumeNodeAffinity {
	return &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}},
	}}}}
}

func (c *Cluster) addClaim(path string, claim *corev1.PersistentVolumeClaim) {
	if c.claimPaths == nil {
		c.claimPaths = map[*corev1.PersistentVolumeClaim]string{}
	}
	c.Claims, c.claimPaths[claim] = append(c.Claims, claim), path
}

func (c *Cluster) admitStorage(claims []*corev1.PersistentVolumeClaim, paths map[*corev1.PersistentVolumeClaim]string) {
	volumes := map[string]bool{}
	for _, volume := range c.Volumes {
		volumes[volume.Name] = true
	}
	for _, claim := range claims {
		path := paths[claim] + ".spec"
		if name := claim.Spec.VolumeName; name != "" && !volumes[name] {
			c.warn(path+".volumeName", "there is no PersistentVolume %s, so a new one is made", prose.Quote(name))
			claim.Spec.VolumeName = ""
		}
		if claim.Spec.VolumeName == "" {
			c.admitClass(path, &claim.Spec)
		}
	}
}

// admitClass gives a claim the default class. Where the scenario lacks its class, it assumes what clouds install.
func (c *Cluster) admitClass(path string, claim *corev1.PersistentVolumeClaimSpec) {
	for _, class := range c.StorageClasses {
		if claim.StorageClassName == nil && class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true" {
			claim.StorageClassName = &class.Name
		}
	}
	driver, what := assumedDisk, "disk in one zone"
	if slices.Contains(claim.AccessModes, corev1.ReadWriteMany) {
		driver, what = assumedShare, "share that every zone reaches"
	}
	name := *cmp.Or(claim.StorageClassName, &driver)
	claim.StorageClassName = &name
	ofClass := func(v *corev1.PersistentVolume) bool { return v.Spec.StorageClassName == name }
	if name == "" || c.StorageClass(name) != nil {
		return
	}
	if name != driver && !slices.ContainsFunc(c.Volumes, ofClass) {
		c.warn(path+".storageClassName", "there is no StorageClass %s, so each volume of it is a %s", prose.Quote(name), what)
	}
	c.addStorageClass(&storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{Name: name},
		Provisioner: driver, VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	})
}

func (c *Cluster) admitClaims(w *Workload) {
	spec := &w.Template.Spec
	for i := range w.ClaimTemplates {
		template := &w.ClaimTemplates[i]
		c.admitClass(index(w.Path+".spec.volumeClaimTemplates", i)+".spec", &template.Spec)
		spec.Volumes = slices.DeleteFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Name == template.Name })
	}
	for i, volume := range spec.Volumes {
		source := volume.PersistentVolumeClaim
		named := func(claim *corev1.PersistentVolumeClaim) bool {
			return claim.Namespace == w.Namespace && claim.Name == source.ClaimName
		}
		if source != nil && !slices.ContainsFunc(c.Claims, named) {
			c.refuse(index(w.SpecPath+".volumes", i), "there is no PersistentVolumeClaim %s in %s; add it to objects",
				prose.Quote(source.ClaimName), w.Namespace)
		}
	}
}
