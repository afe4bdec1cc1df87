package modbustest

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"testing"
)

// The frames are written out by hand, so that the client and the simulator cannot agree on a mistake.
func TestFramesOnTheWire(t *testing.T) {
	tank := newTank()
	for _, c := range []struct{ name, request, want string }{
		{"write the setpoint", "12 34 00 00 00 06 11 06 00 00 00 3c", "12 34 00 00 00 06 11 06 00 00 00 3c"},
		{"a setpoint of 91", "00 01 00 00 00 06 01 06 00 00 00 5b", "00 01 00 00 00 03 01 86 03"},
		{"read both holding registers", "00 02 00 00 00 06 01 03 00 00 00 02", "00 02 00 00 00 07 01 03 04 00 3c 00 00"},
		{"read the level", "00 03 00 00 00 06 01 04 00 00 00 01", "00 03 00 00 00 05 01 04 02 00 28"},
		{"read past the end", "00 04 00 00 00 06 01 03 ff ff 00 02", "00 04 00 00 00 03 01 83 02"},
		{"read nothing", "00 05 00 00 00 06 01 03 00 00 00 00", "00 05 00 00 00 03 01 83 03"},
		{"write past the end", "00 06 00 00 00 06 01 06 00 02 00 00", "00 06 00 00 00 03 01 86 02"},
		{"read coils", "00 07 00 00 00 06 01 01 00 00 00 01", "00 07 00 00 00 03 01 81 01"},
		{"a request cut short", "00 08 00 00 00 02 01 06", "00 08 00 00 00 03 01 86 03"},
		{"another protocol", "00 09 00 01 00 06 01 03 00 00 00 01", ""},
	} {
		request, _ := hex.DecodeString(strings.ReplaceAll(c.request, " ", ""))
		var answer bytes.Buffer
		if f, err := readFrame(bytes.NewReader(request)); err == nil {
			f.pdu = tank.answer(f.pdu)
			_ = f.write(&answer) // a buffer takes everything
		}
		if got := fmt.Sprintf("% x", answer.Bytes()); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestLevelFollowsTheSetpointOnlyWhileThePumpRuns(t *testing.T) {
	tank := newTank()
	for _, c := range []struct{ setpoint, pump, want uint16 }{{42, 0, 40}, {42, 1, 42}, {0, 1, 39}} {
		tank.holding = [2]uint16{c.setpoint, c.pump}
		for range 3 {
			tank.step()
		}
		if tank.input[Level] != c.want {
			t.Errorf("%+v: the level is %d", c, tank.input[Level])
		}
	}
}

func TestControllerWritesAndIsRefused(t *testing.T) {
	controller, err := Simulate(t.Context(), "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	if err := controller.Write(t.Context(), Setpoint, maxSetpoint); err != nil {
		t.Error(err)
	}
	if err := controller.Write(t.Context(), Setpoint, maxSetpoint+1); !errors.Is(err, IllegalValue) {
		t.Errorf("past the limit: %v", err)
	}
	if got, err := controller.Read(t.Context()); err != nil || got != (Reading{Level: firstLevel, Setpoint: maxSetpoint}) {
		t.Errorf("read %+v, %v", got, err)
	}
}

func TestOnlyLoopbackAddressesPass(t *testing.T) {
	for address, want := range map[string]bool{"127.0.0.1:5020": true, ":5020": false, "0.0.0.0:5020": false, "plc.invalid:502": false} {
		if got := checkLoopback(address) == nil; got != want {
			t.Errorf("%s passes: %t", address, got)
		}
	}
}
