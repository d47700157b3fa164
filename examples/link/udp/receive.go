package udp

import (
	"errors"
	"os"
	"time"

	"github.com/sendpath/sendpath/examples/link"
)

// receive waits for a datagram until the next poll is due. Once it is due,
// receive first delivers what has already arrived, so that no timer fires for
// an ACK that is waiting in the socket.
func (s *Socket) receive(ep link.Endpoint, due time.Duration) error {
	const maxBacklog = 256 // reads between two polls
	if due > s.Now() {
		if err := s.read(ep, due); err != nil {
			return err
		}
	}
	for i := 0; i < maxBacklog && due <= s.Now() && s.readable(); i++ {
		if err := s.read(ep, s.Now()+time.Second); err != nil {
			return err
		}
	}
	return nil
}

// read delivers one buffer of datagrams, unless the deadline or a call to Do
// comes first. It may give up early.
func (s *Socket) read(ep link.Endpoint, deadline time.Duration) error {
	if s.deadline == 0 || deadline < s.deadline {
		s.deadline = deadline
		if err := s.conn.SetReadDeadline(s.start.Add(deadline)); err != nil {
			return err
		}
	}
	if s.called.Load() && !s.readable() {
		return nil // the new deadline may have undone Do's
	}
	n, segment, from, err := s.readSegments()
	if errors.Is(err, os.ErrDeadlineExceeded) {
		s.deadline = 0
		return nil
	}
	if err != nil {
		return err
	}
	for b := s.in[:n]; len(b) > 0; b = b[min(segment, len(b)):] {
		ep.Receive(from, b[:min(segment, len(b))])
	}
	return nil
}
