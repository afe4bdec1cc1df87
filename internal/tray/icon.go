//go:build !darwin || cgo

package tray

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/png"
	"math"
	"runtime"
)

const iconSize = 64

// icon draws the two linked squares: on a filled tile while access is open, bare while it is
// closed and faint while nothing runs, with a dot while an Ask waits. Colour alone tells nothing.
func icon(running, open, asking bool) []byte {
	ink := color.NRGBA{0x8a, 0x90, 0x9c, 0xff}
	if open {
		ink = color.NRGBA{0xff, 0xff, 0xff, 0xff}
	} else if !running {
		ink.A = 0x60
	}
	picture := image.NewNRGBA(image.Rect(0, 0, iconSize, iconSize))
	for i := range iconSize * iconSize {
		x, y := i%iconSize, i/iconSize
		// outside is the pixel's distance from the edge of a rounded square, negative within it.
		outside := func(centreX, centreY, half, radius float64) float64 {
			dx, dy := math.Abs(float64(x)+0.5-centreX)-half+radius, math.Abs(float64(y)+0.5-centreY)-half+radius
			return math.Hypot(max(dx, 0), max(dy, 0)) + min(max(dx, dy), 0) - radius
		}
		switch {
		case asking && outside(50, 14, 14, 14) < 0:
			picture.SetNRGBA(x, y, color.NRGBA{0xf5, 0x9e, 0x0b, 0xff})
		case math.Abs(outside(25, 25, 14, 6)) < 3 || math.Abs(outside(39, 39, 14, 6)) < 3:
			picture.SetNRGBA(x, y, ink)
		case open && outside(32, 32, 32, 16) < 0:
			picture.SetNRGBA(x, y, color.NRGBA{0x34, 0x57, 0xd5, 0xff})
		}
	}
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, picture) // into memory
	if runtime.GOOS != "windows" {
		return encoded.Bytes()
	}
	// An ICO file of one 32-bit picture, which follows its 22 bytes of header.
	file := []byte{0, 0, 1, 0, 1, 0, iconSize, iconSize, 0, 0, 1, 0, 32, 0}
	file = binary.LittleEndian.AppendUint32(file, uint32(encoded.Len()))
	return append(binary.LittleEndian.AppendUint32(file, 22), encoded.Bytes()...)
}
