package endpoint

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"interlock/internal/wire"
)

func TestALongCallIsKeptAliveUntilItsResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		recorder := httptest.NewRecorder()
		res := newResponse(recorder, httptest.NewRequest(http.MethodPost, "/mcp", nil))
		time.Sleep(2*time.Minute + time.Second)
		res.finish(http.StatusOK, &wire.Message{ID: []byte("1")})
		time.Sleep(time.Minute)
		if want := strings.Repeat(":\n\n", 8) + "event: message\ndata: " + `{"jsonrpc":"2.0","id":1,"result":{}}` + "\n\n"; recorder.Body.String() != want {
			t.Errorf("got %q", recorder.Body)
		}
	})
}
