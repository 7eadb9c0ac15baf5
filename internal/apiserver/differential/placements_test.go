package differential

import (
	"fmt"
	"math/rand/v2"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
)

// placements generates one cluster, with pods that are there and probes whose place is in question.
// The names of its storage differ from those of every other.
type placements struct {
	*rand.Rand
	serial int
	sc     *scenarios.Scenario
	probes []*appsv1.Deployment
	claims map[string][]string
}

var (
	zones      = []string{"a", "b", "c"}
	apps       = []string{"web", "db", "cache"}
	namespaces = []string{"default", "default", "default", "other"}
	topologies = []string{corev1.LabelHostname, wellknown.ZoneLabel, wellknown.ZoneLabel, "rack"}
)

func oneOf[T any](p *placements, choices ...T) T { return choices[p.IntN(len(choices))] }

func (p *placements) oneIn(n int) bool { return p.IntN(n) == 0 }

func (p *placements) add(o metav1.Object) { p.sc.Objects = append(p.sc.Objects, manifest.ObjectOf(o)) }

func (p *placements) name(what string, i int) string {
	return fmt.Sprintf("%s-%d-%d", what, p.serial, i)
}

func drawPlacements(seed uint64, serial, probes int) *placements {
	p := &placements{Rand: rand.New(rand.NewPCG(seed, uint64(serial))), serial: serial, claims: map[string][]string{}}
	p.sc = &scenarios.Scenario{Version: 2, Cloud: scenarios.AWS, Seed: int64(serial)}
	for i := range 3 + p.IntN(3) {
		p.sc.Groups = append(p.sc.Groups, p.drawGroup(i))
	}
	p.add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "other", Labels: map[string]string{"team": "x"}}})
	p.drawStorage()
	for i := range 3 + p.IntN(4) {
		p.add(p.drawDeployment(p.name("resident", i), 1+p.IntN(3), 5))
	}
	for i := range probes {
		p.probes = append(p.probes, p.drawDeployment(p.name("probe", i), 0, 3))
		p.add(p.probes[i])
	}
	return p
}

func (p *placements) drawGroup(i int) scenarios.Group {
	g := scenariofile.DefaultGroup(fmt.Sprint("g", i), 1+p.IntN(2))
	g.Zones, g.Labels = []string{oneOf(p, zones...)}, map[string]string{"size": oneOf(p, "1", "2", "3")}
	g.Resources = map[string]int{"ephemeral-storage": 10 << 30}
	if !p.oneIn(4) {
		g.Labels["rack"] = oneOf(p, "r1", "r2")
	}
	if p.oneIn(4) {
		g.Taints = []scenarios.Taint{
			{Key: "dedicated", Value: "x", Effect: oneOf(p, "NoSchedule", "NoExecute", "PreferNoSchedule")},
		}
	}
	if p.oneIn(3) {
		g.Resources["example.com/gpu"] = 2
	}
	if p.oneIn(6) {
		g.Resources["pods"] = 2
	}
	g.AttachLimit = p.IntN(3)
	return g
}

func (p *placements) zone() string { return "us-east-1" + oneOf(p, zones...) }

func (p *placements) drawStorage() {
	const driver = "ebs.csi.aws.com"
	size := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	for i, provisioner := range []string{driver, driver, "kubernetes.io/no-provisioner"} {
		class := &storagev1.StorageClass{
			ObjectMeta:  metav1.ObjectMeta{Name: p.name("class", i)},
			Provisioner: provisioner, VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
		}
		if i == 1 {
			allowed := []corev1.TopologySelectorLabelRequirement{{Key: wellknown.ZoneLabel, Values: []string{p.zone()}}}
			class.AllowedTopologies = []corev1.TopologySelectorTerm{{MatchLabelExpressions: allowed}}
		}
		p.add(class)
	}
	for i := range 12 {
		modes := []corev1.PersistentVolumeAccessMode{
			oneOf(p, corev1.ReadWriteOnce, corev1.ReadWriteOnce, corev1.ReadWriteOncePod),
		}
		claim := &corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{Name: p.name("claim", i), Namespace: namespaces[i%len(namespaces)]},
			Spec:       corev1.PersistentVolumeClaimSpec{AccessModes: modes, StorageClassName: new(p.name("class", p.IntN(3)))},
		}
		claim.Spec.Resources.Requests = size
		if p.oneIn(2) {
			volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: p.name("volume", i)}}
			volume.Spec = corev1.PersistentVolumeSpec{
				AccessModes: modes, Capacity: size, StorageClassName: *claim.Spec.StorageClassName,
				NodeAffinity: manifest.TiedTo(wellknown.ZoneLabel, p.zone()),
			}
			volume.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: volume.Name}
			claim.Spec.VolumeName = oneOf(p, volume.Name, volume.Name, "")
			p.add(volume)
		}
		p.add(claim)
		p.claims[claim.Namespace] = append(p.claims[claim.Namespace], claim.Name)
	}
}

// drawDeployment gives a pod each sort of rule about once in so many draws.
func (p *placements) drawDeployment(name string, replicas, seldom int) *appsv1.Deployment {
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{
		Name: name, Namespace: oneOf(p, namespaces...), Annotations: map[string]string{manifest.StopTimeAnnotation: "1h"},
	}}
	d.Spec.Replicas = new(int32(replicas))
	d.Spec.Template.Labels = map[string]string{"app": oneOf(p, apps...), "track": oneOf(p, "stable", "canary")}
	spec := &d.Spec.Template.Spec
	spec.Affinity, spec.TerminationGracePeriodSeconds = &corev1.Affinity{}, new(int64(3600))
	p.drawContainers(spec, seldom)
	if p.oneIn(2) {
		spec.Tolerations = []corev1.Toleration{oneOf(p,
			corev1.Toleration{Operator: corev1.TolerationOpExists}, corev1.Toleration{Key: "dedicated", Value: "x"},
			corev1.Toleration{Key: "dedicated", Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule})}
	}
	if p.oneIn(3 * seldom) {
		spec.NodeSelector = map[string]string{"rack": "r1"}
	}
	if p.oneIn(seldom) {
		spec.Affinity.NodeAffinity = &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: p.drawNodeSelector(),
		}
	}
	if p.oneIn(seldom + 1) {
		spec.Affinity.PodAffinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: p.drawTerms()}
	}
	if p.oneIn(seldom) {
		spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: p.drawTerms()}
	}
	for _, key := range slices.Compact(slices.Clone(topologies)) {
		if p.oneIn(seldom + 1) {
			spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, p.drawSpread(key))
		}
	}
	claims := p.claims[d.Namespace]
	for _, i := range p.Perm(len(claims))[:oneOf(p, 0, 0, 0, 0, 1, 1, 2)] {
		volume := corev1.Volume{Name: fmt.Sprint("v", i)}
		volume.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claims[i]}
		spec.Volumes = append(spec.Volumes, volume)
	}
	return d
}

func (p *placements) drawContainers(spec *corev1.PodSpec, seldom int) {
	draw := func(name string) corev1.Container {
		c := corev1.Container{Name: name, Image: "image"}
		amounts := manifest.ResourceList(
			oneOf[scenarios.MilliCPU](p, 0, 250, 500, 1000, 2000),
			oneOf[scenarios.Bytes](p, 0, 1<<30, 6<<30),
			nil,
		)
		if p.oneIn(3 * seldom) {
			amounts["ephemeral-storage"] = resource.MustParse("6Gi")
		}
		if p.oneIn(2) {
			c.Resources.Requests = amounts
		} else {
			c.Resources.Limits = amounts
		}
		if p.oneIn(4 * seldom) {
			c.Resources.Limits = corev1.ResourceList{"example.com/gpu": resource.MustParse("1")}
		}
		return c
	}
	spec.Containers = []corev1.Container{draw("main")}
	for i := range oneOf(p, 0, 0, 1, 2) {
		spec.InitContainers = append(spec.InitContainers, draw(fmt.Sprint("init", i)))
		spec.InitContainers[i].RestartPolicy = oneOf(p, nil, new(corev1.ContainerRestartPolicyAlways))
	}
	if !p.oneIn(3) {
		return
	}
	port, holder := corev1.ContainerPort{
		ContainerPort: 80,
		Protocol:      oneOf(p, "", corev1.ProtocolTCP, corev1.ProtocolUDP),
	}, &spec.Containers[0]
	spec.HostNetwork = p.oneIn(4)
	if !spec.HostNetwork {
		port.HostPort, port.HostIP = 80, oneOf(p, "", "0.0.0.0", "10.0.0.1", "10.0.0.2")
	}
	if len(spec.InitContainers) > 0 && p.oneIn(2) {
		holder = &spec.InitContainers[0]
	}
	holder.Ports = []corev1.ContainerPort{port}
}

func (p *placements) drawNodeSelector() *corev1.NodeSelector {
	selector := &corev1.NodeSelector{}
	for range 1 + p.IntN(2) {
		r := oneOf(
			p,
			corev1.NodeSelectorRequirement{
				Key:      wellknown.ZoneLabel,
				Operator: corev1.NodeSelectorOpIn,
				Values:   []string{p.zone(), p.zone()},
			},
			corev1.NodeSelectorRequirement{Key: "rack", Operator: corev1.NodeSelectorOpNotIn, Values: []string{"r1"}},
			corev1.NodeSelectorRequirement{
				Key:      "rack",
				Operator: oneOf(p, corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist),
			},
			corev1.NodeSelectorRequirement{
				Key:      "size",
				Operator: oneOf(p, corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt),
				Values:   []string{"2"},
			},
		)
		term := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{r}}
		selector.NodeSelectorTerms = append(selector.NodeSelectorTerms, term)
	}
	return selector
}

func (p *placements) drawSelector() *metav1.LabelSelector {
	app := oneOf(p, apps...)
	same := &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
	others := &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: "app", Operator: metav1.LabelSelectorOpNotIn, Values: []string{app}},
	}}
	return oneOf(p, same, same, same, same, others, others, &metav1.LabelSelector{}, nil)
}

func (p *placements) drawTerms() (terms []corev1.PodAffinityTerm) {
	for range oneOf(p, 1, 1, 2) {
		term := corev1.PodAffinityTerm{TopologyKey: oneOf(p, topologies...), LabelSelector: p.drawSelector()}
		term.Namespaces = oneOf(p, nil, nil, nil, []string{"other"})
		team := &metav1.LabelSelector{MatchLabels: map[string]string{"team": "x"}}
		term.NamespaceSelector = oneOf(p, nil, nil, nil, &metav1.LabelSelector{}, team)
		switch {
		case term.LabelSelector == nil:
		case p.oneIn(6):
			term.MatchLabelKeys = []string{"track"}
		case p.oneIn(5):
			term.MismatchLabelKeys = []string{"track"}
		}
		terms = append(terms, term)
	}
	return terms
}

func (p *placements) drawSpread(key string) corev1.TopologySpreadConstraint {
	policy := func() *corev1.NodeInclusionPolicy {
		return oneOf(p, nil, new(corev1.NodeInclusionPolicyHonor), new(corev1.NodeInclusionPolicyIgnore))
	}
	rule := corev1.TopologySpreadConstraint{
		TopologyKey: key, MaxSkew: oneOf[int32](p, 1, 1, 2), LabelSelector: p.drawSelector(),
		WhenUnsatisfiable:  oneOf(p, corev1.DoNotSchedule, corev1.DoNotSchedule, corev1.DoNotSchedule, corev1.ScheduleAnyway),
		NodeAffinityPolicy: policy(), NodeTaintsPolicy: policy(),
	}
	if rule.WhenUnsatisfiable == corev1.DoNotSchedule && p.oneIn(4) {
		rule.MinDomains = new(int32(3))
	}
	if rule.LabelSelector != nil && p.oneIn(5) {
		rule.MatchLabelKeys = []string{"track"}
	}
	return rule
}
