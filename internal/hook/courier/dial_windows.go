package courier

import (
	"io"
	"net"
	"time"
)

func dial(address string) (io.ReadWriteCloser, error) {
	conn, err := net.DialTimeout("unix", address, patience)
	if err != nil {
		return nil, err
	}
	return patientConn{conn}, conn.SetWriteDeadline(time.Now().Add(patience))
}

// patientConn limits each silence of the server, not the whole wait.
type patientConn struct{ net.Conn }

func (c patientConn) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(patience)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}
