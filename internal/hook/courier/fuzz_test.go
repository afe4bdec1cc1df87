package courier

import (
	"bytes"
	"reflect"
	"testing"
	"time"
)

// A request arrives as it was sent, and none arrives if the connection ends early.
func FuzzFrames(f *testing.F) {
	f.Add("claude", int64(time.Minute), "/root", true, []byte(Pulse+"{}"), uint(9))
	f.Fuzz(func(t *testing.T, provider string, wait int64, root string, terminal bool, payload []byte, cut uint) {
		sent := Request{Provider: provider, Wait: time.Duration(wait), Root: root, Terminal: terminal, Payload: append([]byte{}, payload...)}
		frames := sent.frames()
		if got, err := ReadRequest(bytes.NewReader(frames)); err != nil || !reflect.DeepEqual(got, sent) {
			t.Errorf("%+v arrives as %+v (%v)", sent, got, err)
		}
		if got, err := ReadRequest(bytes.NewReader(frames[:cut%uint(len(frames))])); err == nil {
			t.Errorf("a part of it arrives as %+v", got)
		}
	})
}
