//go:build linux && (amd64 || arm64)

package tracee

import (
	"errors"
	"io"
)

var errBadAddress = errors.New("bad address in the program's memory")

func (p *Process) read(address uint64, into []byte) error {
	if _, err := p.memory.ReadAt(into, int64(address)); err != nil {
		return errBadAddress
	}
	return nil
}

func (p *Process) write(address uint64, data []byte) error {
	if _, err := p.memory.WriteAt(data, int64(address)); err != nil {
		return errBadAddress
	}
	return nil
}

func (p *Process) writeRandom(address, size uint64) error {
	data := make([]byte, size)
	if _, err := io.ReadFull(p.config.Random, data); err != nil {
		return err
	}
	return p.write(address, data)
}
