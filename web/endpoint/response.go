package endpoint

import (
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"interlock/internal/wire"
)

const (
	// keepAliveEvery is well within the minute for which clients bear silence.
	keepAliveEvery = 15 * time.Second
	// writeTimeout frees a call from a client that has stopped reading.
	writeTimeout = time.Minute
	smallWrite   = 4 << 10
	keptBuffer   = 1 << 20
)

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// encoded lends write the message between prefix and suffix.
func encoded(prefix string, m *wire.Message, suffix string, write func([]byte)) {
	buffer := buffers.Get().(*[]byte)
	*buffer = append(m.Append(append((*buffer)[:0], prefix...)), suffix...)
	write(*buffer)
	if cap(*buffer) <= keptBuffer {
		buffers.Put(buffer)
	}
}

var jsonType = []string{"application/json"}

// writeJSON ignores a failure to write: it means that the client has gone.
func writeJSON(w http.ResponseWriter, status int, m *wire.Message) {
	encoded("", m, "", func(body []byte) {
		header := w.Header()
		header["Content-Type"], header["Content-Length"] = jsonType, []string{strconv.Itoa(len(body))}
		if len(body) > smallWrite {
			_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
		}
		w.WriteHeader(status)
		_, _ = w.Write(body)
	})
}

// fail answers a request, which is nil if it could not be read.
func fail(w http.ResponseWriter, status int, request *wire.Message, failure *wire.Error) {
	m := &wire.Message{Error: failure}
	if request != nil {
		m.ID = request.ID
	}
	writeJSON(w, status, m)
}

// response is the answer to one request: plain JSON, unless something must be
// sent ahead of the result, which makes it a stream of events.
type response struct {
	w         http.ResponseWriter
	canStream bool

	mu        sync.Mutex
	streaming bool
	finished  bool
	keepAlive *time.Timer
}

func newResponse(w http.ResponseWriter, r *http.Request) *response {
	accept := strings.Join(r.Header["Accept"], ",")
	res := &response{w: w, canStream: accept == "" || strings.Contains(accept, "text/event-stream") || strings.Contains(accept, "*/*")}
	if res.canStream {
		res.mu.Lock()
		defer res.mu.Unlock()
		res.keepAlive = time.AfterFunc(keepAliveEvery, res.stayAlive)
	}
	return res
}

func (r *response) stayAlive() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.finished && r.stream([]byte(":\n\n")) {
		r.keepAlive.Reset(keepAliveEvery)
	}
}

// stream reports whether the data was sent. The caller holds mu.
func (r *response) stream(data []byte) bool {
	if !r.streaming {
		r.streaming = true
		header := r.w.Header()
		header.Set("Content-Type", "text/event-stream")
		header.Set("Cache-Control", "no-cache")
		header.Set("X-Accel-Buffering", "no")
	}
	control := http.NewResponseController(r.w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
	_, err := r.w.Write(data)
	return err == nil && control.Flush() == nil
}

// event needs mu.
func (r *response) event(m *wire.Message) (sent bool) {
	encoded("event: message\ndata: ", m, "\n\n", func(data []byte) { sent = r.stream(data) })
	return sent
}

// send reports whether the message went out ahead of the result.
func (r *response) send(m *wire.Message) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.canStream && !r.finished && r.event(m)
}

// finish sends the last message, if there is one. It must be called before the handler returns.
func (r *response) finish(status int, m *wire.Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.finished = true
	if r.keepAlive != nil {
		r.keepAlive.Stop()
	}
	switch {
	case m == nil:
	case r.streaming:
		r.event(m)
	default:
		writeJSON(r.w, status, m)
	}
}
