//go:build unix

package command

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/providers/escalator"
	"github.com/simrun/simrun/scenarios"
)

// misbehaving stands in for kind: command. Five minutes in, it does what its first arg says.
func misbehaving(sc *scenarios.Scenario) (*autoscaler.Plan, error) {
	args := sc.Autoscaler.Args
	if args[0] == "audited-escalator" {
		return auditedEscalator(*sc)
	}
	return &autoscaler.Plan{
		Identity: autoscaler.Identity{Kind: scenarios.KindCommand, Version: "v0.test"},
		Policy:   func(scenarios.Group) autoscaler.Policy { return autoscaler.Policy{} },
		Main: func(ctx context.Context, env autoscaler.Env) error {
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(5 * time.Minute):
			}
			fmt.Fprintln(env.Log, "about to", args[0])
			misbehave(ctx, env, args)
			<-ctx.Done()
			return nil
		},
	}, nil
}

func misbehave(ctx context.Context, env autoscaler.Env, args []string) {
	switch args[0] {
	case "panic":
		panic("out of cheese")
	case "panic-aside":
		go func() { panic("out of cheese") }()
	case "fatal":
		log.Fatal("out of cheese")
	case "chatter":
		fmt.Println(`{"Result": {"status": "failed"}}`)
	case "killed":
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	case "spin":
		spin(args[1:])
	case "deadlock":
		var mu sync.Mutex
		mu.Lock()
		go func() { time.Sleep(time.Second); mu.Unlock() }()
		mu.Lock()
	case "ask-unknown":
		askAWS(ctx, env, "Action=DescribeWeather")
	case "waver":
		time.Sleep(rand.N(time.Minute))
		askAWS(ctx, env, "Action=SetDesiredCapacity&AutoScalingGroupName=g&DesiredCapacity=2")
	}
}

// spin never ends. Until its process does, it holds a lock on each file.
func spin(files []string) {
	for _, name := range files {
		fd, _ := syscall.Open(name, syscall.O_CREAT|syscall.O_WRONLY, 0o600)
		_ = syscall.Flock(fd, syscall.LOCK_EX)
		_, _ = syscall.Write(fd, []byte("spinning"))
	}
	for n := 0; n >= 0; n = (n + 1) % 2 {
	}
}

func askAWS(ctx context.Context, env autoscaler.Env, form string) {
	request, _ := http.NewRequestWithContext(
		ctx,
		http.MethodPost,
		"https://autoscaling.us-east-1.amazonaws.com/",
		strings.NewReader(form+"&Version=2011-01-01"),
	)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if response, err := env.Transport.RoundTrip(request); err == nil {
		response.Body.Close()
	}
}

// auditedEscalator is Escalator, which logs what its process can see of the world outside.
func auditedEscalator(sc scenarios.Scenario) (*autoscaler.Plan, error) {
	sc.Autoscaler.Kind, sc.Autoscaler.Args = scenarios.KindEscalator, nil
	plan, err := autoscaler.PlanFor(escalator.New(), &sc)
	if err != nil {
		return nil, err
	}
	run := plan.Main
	plan.Main = func(ctx context.Context, env autoscaler.Env) error {
		time.AfterFunc(sc.Duration-time.Second, func() {
			descriptors, _ := filepath.Glob("/proc/self/fd/*")
			for i, name := range descriptors {
				descriptors[i], _ = os.Readlink(name)
			}
			fmt.Fprintln(env.Log, "audit:", descriptors, os.Environ())
		})
		return run(ctx, env)
	}
	return plan, nil
}
