// Command sickly answers a liveness probe, until as long after each start as HEALTHY_FOR says.
package main

import (
	"log"
	"net/http"
	"os"
	"time"
)

func main() {
	healthyFor, err := time.ParseDuration(os.Getenv("HEALTHY_FOR"))
	if err != nil {
		log.Fatal(err)
	}
	started := time.Now()
	http.HandleFunc("/health-check", func(w http.ResponseWriter, r *http.Request) {
		if time.Since(started) > healthyFor {
			http.Error(w, "tired of "+os.Getenv("AWS_REGION"), http.StatusInternalServerError)
		}
	})
	http.HandleFunc("/slow", func(http.ResponseWriter, *http.Request) { time.Sleep(2 * time.Second) })
	log.Fatal(http.ListenAndServe(":8085", nil))
}
