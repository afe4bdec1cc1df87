package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"io/fs"
)

func (f file) mode() fs.FileMode {
	if f.executable {
		return 0o755
	}
	return 0o644
}

// tarball lists each folder before its files, which dpkg needs.
func (r release) tarball(files []file) ([]byte, error) {
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	writer, listed := tar.NewWriter(compressed), map[string]bool{}
	var err error
	add := func(kind byte, f file) {
		err = cmp.Or(err, writer.WriteHeader(&tar.Header{
			Typeflag: kind, Name: f.name, Size: int64(len(f.content)), Mode: int64(f.mode()),
			Uname: "root", Gname: "root", ModTime: r.time, Format: tar.FormatGNU,
		}))
		_, writeErr := writer.Write(f.content)
		err = cmp.Or(err, writeErr)
	}
	for _, f := range files {
		for i := range len(f.name) {
			if folder := f.name[:i+1]; f.name[i] == '/' && !listed[folder] {
				listed[folder] = true
				add(tar.TypeDir, file{name: folder, executable: true})
			}
		}
		add(tar.TypeReg, f)
	}
	err = cmp.Or(err, writer.Close(), compressed.Close())
	return archive.Bytes(), err
}

func (r release) zip(files []file) ([]byte, error) {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: r.time}
		header.SetMode(f.mode())
		entry, err := writer.CreateHeader(header)
		if err == nil {
			_, err = entry.Write(f.content)
		}
		if err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return archive.Bytes(), err
}
