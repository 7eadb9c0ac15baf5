package aws

import (
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/simrun/simrun/scenarios"
)

// kubeletFlags is what a node registers with.
type kubeletFlags struct {
	labels map[string]string
	taints []scenarios.Taint
}

var (
	labelsFlag = regexp.MustCompile(`--node-labels="([^"]*)"`)
	taintsFlag = regexp.MustCompile(`--register-with-taints="([^"]*)"`)
	nodeConfig = regexp.MustCompile(`(?s)Content-Type: application/node\.eks\.aws\r?\n(.*?)\r?\n--//`)
)

// readUserData reads what Amazon Linux 2023, Amazon Linux 2 and Bottlerocket read. Labels is nil for anything else.
func readUserData(encoded string) (k kubeletFlags, err error) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return k, err
	}
	text := string(data)
	if strings.Contains(text, "[settings.kubernetes") {
		return readBottlerocket(data)
	}
	if part := nodeConfig.FindStringSubmatch(text); part != nil {
		var config struct {
			Spec struct {
				Kubelet struct {
					Flags  []string
					Config struct{ RegisterWithTaints []corev1.Taint }
				}
			}
		}
		err = yaml.Unmarshal([]byte(part[1]), &config)
		text, k.taints = strings.Join(config.Spec.Kubelet.Flags, " "), taintsOf(config.Spec.Kubelet.Config.RegisterWithTaints)
	}
	if flag := labelsFlag.FindStringSubmatch(text); flag != nil {
		k.labels = map[string]string{}
		for pair := range strings.SplitSeq(flag[1], ",") {
			key, value, _ := strings.Cut(pair, "=")
			k.labels[key] = value
		}
	}
	if flag := taintsFlag.FindStringSubmatch(text); flag != nil && flag[1] != "" {
		for taint := range strings.SplitSeq(flag[1], ",") {
			pair, effect, _ := strings.Cut(taint, ":")
			key, value, _ := strings.Cut(pair, "=")
			k.taints = append(k.taints, scenarios.Taint{Key: key, Value: value, Effect: effect})
		}
	}
	return k, err
}

func readBottlerocket(data []byte) (k kubeletFlags, err error) {
	var config struct {
		Settings struct {
			Kubernetes struct {
				Labels map[string]string   `toml:"node-labels"`
				Taints map[string][]string `toml:"node-taints"`
			}
		}
	}
	err = toml.Unmarshal(data, &config)
	settings := config.Settings.Kubernetes
	k.labels = settings.Labels
	for _, key := range slices.Sorted(maps.Keys(settings.Taints)) {
		for _, taint := range settings.Taints[key] {
			value, effect, _ := strings.Cut(taint, ":")
			k.taints = append(k.taints, scenarios.Taint{Key: key, Value: value, Effect: effect})
		}
	}
	return k, err
}
