// Package modbustest is the plant of the manual's industrial example: a water
// tank behind a simulated Modbus TCP controller, and an MCP server for it. Both
// keep to loopback, so neither can be pointed at real equipment.
package modbustest

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"interlock/internal/loopback"
)

// The function codes that are spoken.
const (
	readHolding = 3
	readInput   = 4
	writeSingle = 6
	failed      = 0x80 // set in the function code of an exception
)

// Exception is a controller's refusal.
type Exception byte

// The exceptions.
const (
	IllegalFunction Exception = 1
	IllegalAddress  Exception = 2
	IllegalValue    Exception = 3
)

func (e Exception) Error() string {
	name := map[Exception]string{IllegalFunction: "illegal function", IllegalAddress: "illegal data address", IllegalValue: "illegal data value"}[e]
	return fmt.Sprintf("the controller answered with Modbus exception %d (%s)", byte(e), name)
}

const (
	headerSize = 7
	maxPDU     = 253
	patience   = 5 * time.Second
)

// frame is one message: the parts of its header that an answer repeats, and its protocol data unit.
type frame struct {
	transaction uint16
	unit        byte
	pdu         []byte
}

func readFrame(r io.Reader) (frame, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return frame{}, err
	}
	size := int(word(header[4:])) - 1 // the length counts the unit
	if word(header[2:]) != 0 || size < 1 || size > maxPDU {
		return frame{}, errors.New("this is not Modbus TCP")
	}
	f := frame{word(header[:]), header[6], make([]byte, size)}
	_, err := io.ReadFull(r, f.pdu)
	return f, err
}

func (f frame) write(w io.Writer) error {
	header := append(appendWords(nil, f.transaction, 0, uint16(len(f.pdu)+1)), f.unit)
	_, err := w.Write(append(header, f.pdu...))
	return err
}

func word(b []byte) uint16 { return binary.BigEndian.Uint16(b) }

func appendWords(b []byte, words ...uint16) []byte {
	for _, w := range words {
		b = binary.BigEndian.AppendUint16(b, w)
	}
	return b
}

func checkLoopback(address string) error {
	if !loopback.IsHost(address) {
		return fmt.Errorf("%q is not on loopback: use 127.0.0.1:PORT", address)
	}
	return nil
}

// Controller is the host and port of a controller. Each request has a connection of its own.
type Controller string

// Holding reads a holding register.
func (c Controller) Holding(ctx context.Context, register uint16) (uint16, error) {
	return c.ask(ctx, readHolding, register, 1)
}

// Input reads an input register.
func (c Controller) Input(ctx context.Context, register uint16) (uint16, error) {
	return c.ask(ctx, readInput, register, 1)
}

// Write sets a holding register.
func (c Controller) Write(ctx context.Context, register, value uint16) error {
	_, err := c.ask(ctx, writeSingle, register, value)
	return err
}

// ask returns the word that ends the answer: the register that was read, or the value that was written.
func (c Controller) ask(ctx context.Context, function byte, register, operand uint16) (uint16, error) {
	if err := checkLoopback(string(c)); err != nil {
		return 0, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", string(c))
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	request := frame{transaction: 1, unit: 1, pdu: appendWords([]byte{function}, register, operand)}
	if err := errors.Join(conn.SetDeadline(time.Now().Add(patience)), request.write(conn)); err != nil {
		return 0, err
	}
	answer, err := readFrame(conn)
	switch pdu := answer.pdu; {
	case err != nil:
		return 0, err
	case len(pdu) == 2 && pdu[0] == function|failed:
		return 0, Exception(pdu[1])
	case len(pdu) < 4 || pdu[0] != function:
		return 0, fmt.Errorf("the controller answered % x", pdu)
	default:
		return word(pdu[len(pdu)-2:]), nil
	}
}
