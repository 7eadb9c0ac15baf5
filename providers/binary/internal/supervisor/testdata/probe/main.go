// Command probe does one thing that an autoscaler might, and prints what it saw.
package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	mathrand "math/rand"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"
)

var modes = map[string]func(){
	"whereabouts": func() {
		program, _ := os.Executable()
		dir, _ := os.Getwd()
		name, _ := os.ReadFile("/proc/self/comm")
		_, err := os.Stat(program)
		fmt.Println(program, dir, string(bytes.TrimSpace(name)), err == nil)
	},
	"sleep": func() {
		for i := 0; i < 3; i++ {
			fmt.Println(time.Now().Format(time.RFC3339))
			time.Sleep(24 * time.Hour)
		}
	},
	"block in a system call": func() {
		go func() {
			time.Sleep(time.Minute)
			fmt.Println("timer")
		}()
		syscall.Nanosleep(&syscall.Timespec{Sec: 3600}, nil)
		fmt.Println("system call")
	},
	"chaos": func() {
		var wg sync.WaitGroup
		for key := range map[int]bool{1: true, 2: true, 3: true, 4: true, 5: true, 6: true, 7: true, 8: true, 9: true} {
			key := key
			wg.Add(1)
			go func() {
				defer wg.Done()
				runtime.LockOSThread() // The thread ends with the goroutine.
				for i := 0; i < 10; i++ {
					var secret [4]byte
					rand.Read(secret[:])
					time.Sleep(time.Duration(mathrand.Intn(3)) * time.Second)
					fmt.Printf("%d %x %d %s\n", key, secret, time.Now().UnixNano(), post("https://cloud.invalid/echo", 40000)[:3])
				}
			}()
		}
		wg.Wait()
	},
	"ask twice": func() {
		// Some SDKs write each request down for their log before they send it.
		logged, _ := http.NewRequest(http.MethodPost, "http://cloud.invalid/echo", bytes.NewReader([]byte("0")))
		httputil.DumpRequestOut(logged, true)
		first := post("http://cloud.invalid/echo", 1)
		second := post("http://cloud.invalid/echo", 2)
		fmt.Println(first, second, time.Now().UnixNano())
	},
	"large": func() {
		fmt.Println(post("http://cloud.invalid/echo", 5<<20))
		fmt.Println(post("https://cloud.invalid/echo", 5<<20))
		for i := 0; i < 3000; i++ {
			fmt.Printf("%01000d\n", i)
		}
	},
	"stream": func() {
		ctx, cancel := context.WithTimeout(context.Background(), 150*time.Second)
		defer cancel()
		request, _ := http.NewRequestWithContext(ctx, "GET", "https://cloud.invalid/stream", nil)
		response, _ := http.DefaultClient.Do(request)
		for lines := bufio.NewScanner(response.Body); lines.Scan(); {
			fmt.Println(lines.Text())
		}
	},
	"reset": func() { fmt.Println(post("http://cloud.invalid/reset", 1)) },
	"dial": func() {
		for _, network := range []string{"tcp", "udp"} {
			_, err := net.Dial(network, os.Args[2])
			fmt.Println(err)
		}
		_, err := net.Dial("unix", os.Args[3])
		fmt.Println(err)
		fmt.Println(exec.Command("/proc/self/exe", "environment").Run())
	},
	"listen": func() {
		go func() { fmt.Println(http.ListenAndServe(os.Args[2], nil)) }()
		time.Sleep(time.Minute)
		fmt.Println("serving")
	},
	"environment": func() { fmt.Println(os.Environ()) },
	"panic":       func() { fmt.Println(*(*int)(nil)) },
	"signal":      func() { syscall.Kill(os.Getpid(), syscall.SIGKILL) },
	"exit": func() {
		fmt.Println("F0101 00:00:00.000012   12345 main.go:7] no such group\ngoroutine 1 [running]:")
		os.Exit(255)
	},
	"search until a timeout": func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		steps := 0
		for ; ctx.Err() == nil; steps++ {
			done := make(chan bool)
			go func() { done <- time.Now().IsZero() }()
			<-done
		}
		fmt.Println(steps)
	},
	"spin": func() {
		os.WriteFile(os.Args[2], []byte(fmt.Sprint(os.Getpid())), 0o600)
		for {
		}
	},
}

func post(url string, size int) string {
	sent := bytes.Repeat([]byte("0123456789"), size)[:size]
	response, err := http.Post(url, "text/plain", bytes.NewReader(sent))
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", response.Header.Get("Asked"), " ", bytes.Equal(body, sent))
}

func main() {
	modes[os.Args[1]]()
	time.Sleep(1000 * time.Hour)
}
