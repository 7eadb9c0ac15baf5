// Package atomicfile writes files that take their names only once they are complete.
package atomicfile

import (
	"bufio"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// The modes of a new file, before the umask.
const (
	plain      = 0o666
	executable = 0o700
)

// File is a file in the making. A failed write is reported by Keep.
type File struct {
	*bufio.Writer
	file *replacement
}

// Create starts a file, and makes its folder. End it with Discard, whether or not it is kept.
func Create(path string) (*File, error) { return create(path, plain) }

func create(path string, mode fs.FileMode) (*File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	file, err := newReplacement(path, mode)
	if err != nil {
		return nil, err
	}
	return &File{bufio.NewWriter(file), file}, nil
}

// Keep gives the file its name.
func (f *File) Keep() error {
	if err := f.Flush(); err != nil {
		return err
	}
	return f.file.CloseAtomicallyReplace()
}

// Discard does nothing after Keep.
func (f *File) Discard() { _ = f.file.Cleanup() }

// Write replaces a file with what fill writes, unless that fails.
func Write(path string, fill func(io.Writer) error) error { return write(path, plain, fill) }

// WriteBytes replaces a file with data.
func WriteBytes(path string, data []byte) error {
	return Write(path, func(w io.Writer) error { _, err := w.Write(data); return err })
}

// WriteProgram replaces a file with an executable one.
func WriteProgram(path string, content io.Reader) error {
	return write(path, executable, func(w io.Writer) error { _, err := io.Copy(w, content); return err })
}

func write(path string, mode fs.FileMode, fill func(io.Writer) error) error {
	f, err := create(path, mode)
	if err != nil {
		return err
	}
	defer f.Discard()
	if err := fill(f); err != nil {
		return err
	}
	return f.Keep()
}
