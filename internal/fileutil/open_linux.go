package fileutil

import (
	"context"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// open is os.Open, except that the wait for a FIFO's writer ends with ctx. It polls, since
// a blocking open can be ended only by opening the FIFO for writing, which gives its other readers EOF.
func open(ctx context.Context, path string) (*os.File, error) {
	if info, err := os.Stat(path); err != nil || info.Mode()&fs.ModeNamedPipe == 0 {
		return os.Open(path)
	}
	f, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { f.Close() })()
	if err := awaitWriter(f); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// awaitWriter returns once a writer has written or left. Before that, a read would return EOF.
func awaitWriter(fifo *os.File) error {
	conn, err := fifo.SyscallConn()
	if err != nil {
		return err
	}
	return conn.Read(func(fd uintptr) bool {
		ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0) // Only a signal can fail it.
		return ready > 0
	})
}
