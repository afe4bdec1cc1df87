package modbustest

import (
	"cmp"
	"context"
	"net"
	"sync"
	"time"
)

// The tank's holding registers.
const (
	Setpoint = iota // per cent, up to maxSetpoint
	Pump            // 0 or 1
)

// Level is the tank's one input register, in per cent.
const Level = 0

const maxSetpoint, firstLevel, maxRead = 90, 40, 125

// tank is the controller with its process. While the pump runs, the level moves a step a second towards the setpoint.
type tank struct {
	mu      sync.Mutex
	holding [2]uint16
	input   [1]uint16
}

// Simulate serves a tank on a loopback address until the context ends, and returns where it listens.
func Simulate(ctx context.Context, address string) (Controller, error) {
	if err := checkLoopback(address); err != nil {
		return "", err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return "", err
	}
	t := newTank()
	go func() {
		defer listener.Close()
		for seconds := time.Tick(time.Second); ; {
			select {
			case <-seconds:
				t.step()
			case <-ctx.Done():
				return
			}
		}
	}()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go t.serve(conn)
		}
	}()
	return Controller(listener.Addr().String()), nil
}

func newTank() *tank {
	return &tank{holding: [2]uint16{Setpoint: firstLevel}, input: [1]uint16{Level: firstLevel}}
}

func (t *tank) step() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.holding[Pump] == 1 {
		t.input[Level] = uint16(int(t.input[Level]) + cmp.Compare(t.holding[Setpoint], t.input[Level]))
	}
}

func (t *tank) serve(conn net.Conn) {
	defer conn.Close()
	for f, err := readFrame(conn); err == nil; f, err = readFrame(conn) {
		if f.pdu = t.answer(f.pdu); f.write(conn) != nil {
			return
		}
	}
}

func (t *tank) answer(request []byte) []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch function := request[0]; {
	case function != readHolding && function != readInput && function != writeSingle:
		return refuse(request, IllegalFunction)
	case len(request) != 5:
		return refuse(request, IllegalValue)
	case function == readHolding:
		return read(request, t.holding[:])
	case function == readInput:
		return read(request, t.input[:])
	}
	register, value := int(word(request[1:])), word(request[3:])
	switch limits := [...]uint16{Setpoint: maxSetpoint, Pump: 1}; {
	case register >= len(limits):
		return refuse(request, IllegalAddress)
	case value > limits[register]:
		return refuse(request, IllegalValue)
	}
	t.holding[register] = value
	return request
}

func read(request []byte, registers []uint16) []byte {
	switch first, count := int(word(request[1:])), int(word(request[3:])); {
	case count < 1 || count > maxRead:
		return refuse(request, IllegalValue)
	case first+count > len(registers):
		return refuse(request, IllegalAddress)
	default:
		return appendWords([]byte{request[0], byte(2 * count)}, registers[first:first+count]...)
	}
}

func refuse(request []byte, e Exception) []byte { return []byte{request[0] | failed, byte(e)} }
