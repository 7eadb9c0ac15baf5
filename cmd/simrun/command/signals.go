package command

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
)

// handleSignals returns a context that ends when the program is told to stop, so that it can write its
// reports and remove its temporary files first.
func handleSignals() context.Context {
	// A write to a closed pipe then fails, where it would have ended the program.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	stoppers := []os.Signal{os.Interrupt, syscall.SIGTERM}
	// Under nohup a hang-up must stay ignored.
	if !signal.Ignored(syscall.SIGHUP) {
		stoppers = append(stoppers, syscall.SIGHUP)
		// A terminal that closes may send two.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), stoppers...)
	// A second Ctrl-C ends the program at once.
	context.AfterFunc(ctx, stop)
	return ctx
}

// outlastsReader drops what is written once the reader of a pipe has gone.
type outlastsReader struct{ io.Writer }

func (w outlastsReader) Write(data []byte) (int, error) {
	n, err := w.Writer.Write(data)
	if errors.Is(err, syscall.EPIPE) {
		return len(data), nil
	}
	return n, err
}
