// Command controller does one thing that a cluster's controller might. It finds the cluster as a pod does.
package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"time"
)

const account = "/var/run/secrets/kubernetes.io/serviceaccount/"

var client = &http.Client{Timeout: 2 * time.Second}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// ask returns the status, or 0 for no answer.
func ask(method, path, body string, into any) int {
	url := "https://" + os.Getenv("KUBERNETES_SERVICE_HOST") + ":" + os.Getenv("KUBERNETES_SERVICE_PORT") + path
	request := must(http.NewRequest(method, url, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+string(must(os.ReadFile(account+"token"))))
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	answer, err := client.Do(request)
	if err != nil {
		return 0
	}
	defer answer.Body.Close()
	json.Unmarshal(must(io.ReadAll(answer.Body)), into)
	return answer.StatusCode
}

func first(collection string) string {
	var list struct {
		Items []struct{ Metadata struct{ Name string } }
	}
	if ask("GET", collection, "", &list); len(list.Items) == 0 {
		return collection + "/none"
	}
	return collection + "/" + list.Items[0].Metadata.Name
}

func annotate() {
	ask("PATCH", first("/api/v1/nodes"), fmt.Sprintf(`{"metadata": {"annotations": {"at": "%d"}}}`, time.Now().Unix()), nil)
}

// patience is for how long it respects another's renewal.
var patience = 15 * time.Second

// hold takes or renews the lease, unless another has lately renewed it.
func hold() bool {
	path := "/apis/coordination.k8s.io/v1/namespaces/" + string(must(os.ReadFile(account+"namespace"))) + "/leases/lead"
	var lease struct {
		Metadata struct{ ResourceVersion string }
		Spec     struct {
			HolderIdentity string
			RenewTime      time.Time
		}
	}
	ask("GET", path, "", &lease)
	me := must(os.Hostname())
	if lease.Spec.HolderIdentity != me && time.Since(lease.Spec.RenewTime) < patience {
		return false
	}
	const body = `{"metadata": {"name": "lead", "resourceVersion": %q},
		"spec": {"holderIdentity": %q, "leaseDurationSeconds": 15, "renewTime": %q}}`
	now := time.Now().Format("2006-01-02T15:04:05.000000Z")
	return ask("PUT", path, fmt.Sprintf(body, lease.Metadata.ResourceVersion, me, now), nil)/100 == 2
}

var leading bool

// Each mode is called every five seconds.
var modes = map[string]func(){
	"idle":     func() { ask("GET", "/api/v1/nodes", "", nil) },
	"annotate": annotate,
	"read-and-annotate": func() {
		ask("GET", "/api/v1/services", "", nil)
		annotate()
	},
	"delete-pods": func() {
		time.Sleep(time.Minute)
		for range 2 {
			ask("DELETE", first("/api/v1/namespaces/default/pods")+"?gracePeriodSeconds=0", "", nil)
		}
	},
	"lead": func() {
		if hold() {
			leading = true
			annotate()
		} else if leading {
			panic("leader election lost")
		}
	},
	"cling": func() {
		if leading = hold() || leading; leading {
			annotate()
		}
	},
	"seize": func() {
		patience = 0
		if hold() {
			time.Sleep(7 * time.Second)
			annotate()
		}
	},
	"wait-for-answers": func() {
		client.Timeout = 0
		if hold() {
			annotate()
		}
	},
	"serve": func() {
		log.Fatal(http.ListenAndServe(":8086", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			annotate()
			fmt.Fprint(w, string(must(os.ReadFile("/etc/greeting"))), " at ", time.Now().Format("04:05"))
		})))
	},
	"call": func() {
		time.Sleep(55 * time.Second)
		answer, err := http.Get("http://127.0.0.1:8086/")
		if err != nil {
			fmt.Println("no answer")
			return
		}
		fmt.Println(string(must(io.ReadAll(answer.Body))))
	},
}

func main() {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(must(os.ReadFile(account + "ca.crt")))
	client.Transport = &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: roots}}
	for ; ; time.Sleep(5 * time.Second) {
		modes[os.Args[1]]()
	}
}
