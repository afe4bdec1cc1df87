package hook

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"sync"
	"time"

	"interlock/internal/fault"
	"interlock/internal/hook/courier"
)

const (
	// transferTime bounds the reading of a request, and the writing of its reply.
	transferTime = 30 * time.Second
	// decidingTime is what an answer may take beyond the wait for a person.
	decidingTime = 10 * time.Second
)

// Listen answers hooks on the socket in the data folder, until stop is called.
// The caller must have claimed the folder. Stopping refuses what still waits.
func (s *Service) Listen() (stop func(), err error) {
	socket := courier.Socket(s.Data)
	if err := os.Remove(socket); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.Unavailable, "Cannot replace the hooks' socket: %v.", err)
	}
	listener, err := courier.Reach(s.Data, func(address string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: address})
	})
	if err != nil {
		return nil, fault.New(fault.Unavailable, "Cannot open the hooks' socket in %s: %v. Choose a data folder on a local disk with --data.", s.Data, err)
	}
	listener.SetUnlinkOnClose(false) // the address may have led through a link that is gone

	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			conn, err := listener.Accept()
			switch {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil: // such as too many open files
				slog.Error("cannot accept a hook", "error", err)
				time.Sleep(100 * time.Millisecond)
			default:
				serving.Go(func() { s.serve(ctx, conn) })
			}
		}
	})
	return func() {
		_ = os.Remove(socket) // first, so that new hooks answer for themselves
		_ = listener.Close()
		cancel()
		serving.Wait()
	}, nil
}

// serve answers one hook. Closing the connection without a reply is a refusal too.
func (s *Service) serve(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(transferTime))
	interrupt := context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now().Add(time.Second)) })
	request, err := courier.ReadRequest(bufio.NewReader(conn))
	if interrupt(); err != nil {
		return
	}
	limit := request.Wait + decidingTime
	_ = conn.SetDeadline(time.Now().Add(limit + transferTime))
	ctx, withdraw := context.WithTimeout(ctx, limit)
	defer withdraw()

	// Most answers are ready before this starts. The hook sends nothing more, so a
	// read ends when it has gone, and without pulses it gives up.
	watch := time.AfterFunc(10*time.Millisecond, func() {
		go func() {
			_, _ = conn.Read(make([]byte, 1))
			withdraw()
		}()
		pulse(ctx, conn)
	})
	reply := s.Answer(ctx, request)
	watch.Stop()
	_, _ = conn.Write(courier.AppendFrame(nil, reply)) // one write, which no pulse can split
}

func pulse(ctx context.Context, to io.Writer) {
	ticker := time.NewTicker(courier.PulseEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			_, _ = io.WriteString(to, courier.Pulse)
		}
	}
}
