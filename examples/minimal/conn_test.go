package minimal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

var rough = faults{loss: 0.1, dup: 0.1, reorder: 0.1}

// A pair is two endpoints. In fake time, link joins them through sa and sb.
type pair struct {
	*testing.T
	ea, eb *Endpoint
	link   *link
	sa, sb *socket
}

// simulate runs f in fake time, which also fails if a goroutine is left.
func simulate(t *testing.T, seed uint64, fs faults, f func(p *pair)) {
	synctest.Test(t, func(t *testing.T) {
		l := &link{rng: rand.New(rand.NewPCG(seed, 0)), faults: fs}
		sa, sb := newSocket(l, "a"), newSocket(l, "b")
		sa.peer, sb.peer = sb, sa
		f(&pair{t, start(t, sa), start(t, sb), l, sa, sb})
	})
}

// start returns an endpoint that must hold nothing once the test has closed it.
func start(t *testing.T, sock net.PacketConn) *Endpoint {
	e, err := NewEndpoint(sock, 2*window*MaxMessage)
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, e.Close())
		require.Zero(t, e.buffer.Stats().Held)
		require.Zero(t, e.buffer.Stats().Waiting)
		for _, c := range e.conns {
			require.Zero(t, c.slots.Stats().Held)
		}
	})
	return e
}

func (p *pair) open(id uint32) (a, b *Conn) {
	a, err := p.ea.Open(p.eb.sock.LocalAddr(), id)
	require.NoError(p, err)
	b, err = p.eb.Open(p.ea.sock.LocalAddr(), id)
	require.NoError(p, err)
	return a, b
}

func (p *pair) setFaults(f faults) { p.link.change(func() { p.link.faults = f }) }

// message returns message i of c, of any size from 0 to MaxMessage.
func message(c *Conn, i int) []byte {
	size := i * 149 % (MaxMessage + 1)
	word := fmt.Appendf(nil, "%d.%d ", c.id, i)
	return bytes.Repeat(word, size/len(word)+1)[:size]
}

// send sends messages 0 to n-1, and overwrites each as soon as Send returns.
func send(ctx context.Context, c *Conn, n int) error {
	for i := range n {
		msg := message(c, i)
		if err := c.Send(ctx, msg); err != nil {
			return err
		}
		clear(msg)
	}
	return nil
}

// expect receives messages first to end-1.
func expect(ctx context.Context, c *Conn, first, end int) error {
	for i := first; i < end; i++ {
		msg, err := c.Recv(ctx)
		if err != nil {
			return fmt.Errorf("message %d: %w", i, err)
		}
		if !bytes.Equal(msg, message(c, i)) {
			return fmt.Errorf("message %d is %.20q, of %d bytes", i, msg, len(msg))
		}
	}
	return nil
}

func async(f func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- f() }()
	return done
}

func (p *pair) recvFails(c *Conn, want error) {
	p.Helper()
	_, err := c.Recv(p.Context())
	require.ErrorIs(p, err, want)
}

// exchange moves n messages each way on each of several connections.
func (p *pair) exchange(conns, n int) {
	var ends []<-chan error
	for id := range conns {
		a, b := p.open(uint32(id))
		for _, c := range []*Conn{a, b} {
			sent := async(func() error { return send(p.Context(), c, n) })
			ends = append(ends, async(func() error {
				return errors.Join(expect(p.Context(), c, 0, n), <-sent)
			}))
		}
		defer func() {
			closed := async(func() error { return b.Close(p.Context()) })
			require.NoError(p, a.Close(p.Context()))
			require.NoError(p, <-closed)
			require.Empty(p, a.inbox)
			require.Empty(p, b.inbox)
		}()
	}
	for _, done := range ends {
		require.NoError(p, <-done)
	}
}

// transfer moves n messages from a to b and closes a.
func (p *pair) transfer(a, b *Conn, n int) {
	sent := async(func() error { return errors.Join(send(p.Context(), a, n), a.Close(p.Context())) })
	require.NoError(p, expect(p.Context(), b, 0, n))
	p.recvFails(b, io.EOF)
	require.NoError(p, <-sent)
}

func TestMessagesArriveOnceAndInOrder(t *testing.T) {
	for _, fs := range []faults{{}, {loss: 0.1}, {dup: 0.5}, {reorder: 0.3}, rough} {
		for seed := range uint64(3) {
			t.Run(fmt.Sprintf("%+v/seed=%d", fs, seed), func(t *testing.T) {
				simulate(t, seed, fs, func(p *pair) { p.exchange(5, 100) })
			})
		}
	}
}

func TestNumbersWrap(t *testing.T) {
	simulate(t, 1, faults{}, func(p *pair) {
		p.link.filter = func(from *socket, h header) bool {
			if from == p.sa {
				p.link.faults = faults{}
				if int16(h.PSN) > -200 && int16(h.PSN) < 200 {
					p.link.faults = rough
				}
			}
			return true
		}
		a, b := p.open(1)
		p.transfer(a, b, 1<<16+500)
	})
}

func TestLoopbackUDP(t *testing.T) {
	listen := func() *Endpoint {
		sock, err := net.ListenPacket("udp", "127.0.0.1:0")
		require.NoError(t, err)
		return start(t, sock)
	}
	(&pair{T: t, ea: listen(), eb: listen()}).exchange(2, 1000)
}

func TestCleanLinkNeedsNoResend(t *testing.T) {
	simulate(t, 1, faults{}, func(p *pair) {
		a, b := p.open(1)
		p.transfer(a, b, 1000)
		require.Equal(p, 1001, p.sa.packetsWritten())
	})
}

func TestGapIsRepairedBeforeTheTimeout(t *testing.T) {
	simulate(t, 1, faults{}, func(p *pair) {
		p.link.filter = func(from *socket, _ header) bool { return from != p.sa || from.written != 3 }
		a, b := p.open(1)
		began := time.Now()
		require.NoError(p, send(p.Context(), a, 10))
		require.NoError(p, expect(p.Context(), b, 0, 10))
		require.Less(p, time.Since(began), timeout)
	})
}

func TestLostAckCostsOneTimeout(t *testing.T) {
	simulate(t, 1, faults{}, func(p *pair) {
		p.link.filter = func(from *socket, _ header) bool { return from != p.sb || from.written != 1 }
		a, _ := p.open(1)
		require.NoError(p, send(p.Context(), a, 1))
		time.Sleep(2 * timeout)
		require.Zero(p, a.slots.Stats().Held)
	})
}

func TestPacketThatUsesUpTheCreditIsAcknowledged(t *testing.T) {
	simulate(t, 1, faults{}, func(p *pair) {
		a, _ := p.open(1)
		require.NoError(p, send(p.Context(), a, window-20))
		time.Sleep(10 * latency)
		require.NoError(p, send(p.Context(), a, 30)) // 20 fit
		time.Sleep(10 * latency)
		require.Equal(p, 10, a.slots.Stats().Held)
	})
}

func TestOvertakenAckDoesNotStallTheSender(t *testing.T) {
	simulate(t, 1, faults{}, func(p *pair) {
		a, b := p.open(1)
		require.NoError(p, send(p.Context(), a, 5))
		time.Sleep(10 * latency)
		p.sa.arrive(encode(header{ID: 1, Expected: 2, Room: 0}, nil))
		synctest.Wait()
		require.NoError(p, send(p.Context(), a, 5))
		time.Sleep(10 * latency)
		require.Len(p, b.inbox, 10)
	})
}

func TestOutagesShorterThanTheRetriesLoseNothing(t *testing.T) {
	simulate(t, 1, faults{}, func(p *pair) {
		a, b := p.open(1)
		for i := range 3 { // progress refills the retries
			p.setFaults(faults{loss: 1})
			require.NoError(p, a.Send(p.Context(), message(a, i)))
			time.Sleep(8 * time.Second)
			p.setFaults(faults{})
			require.NoError(p, expect(p.Context(), b, i, i+1))
			time.Sleep(2 * time.Second)
		}
	})
}

func TestSlowReaderHoldsBackOnlyItsSender(t *testing.T) {
	for _, fs := range []faults{{}, {loss: 0.05, dup: 0.1, reorder: 0.1}} {
		simulate(t, 1, fs, func(p *pair) {
			const n = 5 * window
			a, b := p.open(1)
			sent := async(func() error { return send(p.Context(), a, n) })
			time.Sleep(time.Minute)
			require.Empty(p, sent)
			require.Len(p, b.inbox, window)
			require.Equal(p, window, a.slots.Stats().Held)

			c, d := p.open(2)
			p.transfer(c, d, n)

			require.NoError(p, expect(p.Context(), b, 0, n))
			require.NoError(p, <-sent)
		})
	}
}

func TestStalledSenderProbesAndResumesAtOnce(t *testing.T) {
	simulate(t, 1, faults{}, func(p *pair) {
		a, b := p.open(1)
		require.NoError(p, send(p.Context(), a, 2*window))
		time.Sleep(time.Second)
		require.Less(p, p.sa.packetsWritten(), window+10, "one packet for each timeout")

		began := time.Now()
		require.NoError(p, expect(p.Context(), b, 0, 2*window))
		require.Less(p, time.Since(began), 10*latency)
	})
}

func TestLostNewsOfRoomDoesNotDeadlock(t *testing.T) {
	simulate(t, 1, faults{}, func(p *pair) {
		a, b := p.open(1)
		require.NoError(p, send(p.Context(), a, 2*window))
		time.Sleep(time.Second)
		p.setFaults(faults{loss: 1})
		require.NoError(p, expect(p.Context(), b, 0, window))
		time.Sleep(time.Second)
		p.setFaults(faults{})
		require.NoError(p, expect(p.Context(), b, window, 2*window))
	})
}

func TestAlarmThatLostARaceDoesNothing(t *testing.T) {
	simulate(t, 1, faults{loss: 1}, func(p *pair) {
		a, _ := p.open(1)
		require.NoError(p, send(p.Context(), a, 1))
		synctest.Wait()
		a.onAlarm() // as if it had fired just before Send reset it
		synctest.Wait()
		require.Equal(p, 1, p.sa.packetsWritten())
	})
}

func TestIdleConnectionStaysOpen(t *testing.T) {
	simulate(t, 1, faults{}, func(p *pair) {
		a, b := p.open(1)
		time.Sleep(time.Hour)
		require.LessOrEqual(p, p.sa.packetsWritten(), int(2*time.Hour/keepAlive))
		p.transfer(a, b, 10)
	})
}

func TestDeadPeerFailsEveryCall(t *testing.T) {
	simulate(t, 1, faults{loss: 1}, func(p *pair) {
		a, b := p.open(1)
		began := time.Now()
		err := send(p.Context(), a, window+1)
		require.ErrorIs(p, err, ErrPeerDead)
		require.EqualError(p, err, "minimal: peer does not answer: 12 attempts to reach b")
		require.InDelta(p, 10, time.Since(began).Seconds(), 0.6)
		require.Zero(p, p.ea.buffer.Stats().Held)
		p.recvFails(a, ErrPeerDead)
		require.ErrorIs(p, a.Close(p.Context()), ErrPeerDead)

		p.recvFails(b, ErrPeerDead) // b had nothing to send
		require.InDelta(p, 15, time.Since(began).Seconds(), 0.6)
	})
}

func TestFullPeerThatDiesIsNoticed(t *testing.T) {
	simulate(t, 1, faults{}, func(p *pair) {
		a, b := p.open(1)
		require.NoError(p, send(p.Context(), a, 2*window))
		time.Sleep(time.Minute)
		require.NoError(p, p.eb.Close())
		err := a.Close(p.Context())
		require.ErrorIs(p, err, ErrPeerDead)
		require.ErrorContains(p, err, "64 of the messages")
		require.NoError(p, expect(p.Context(), b, 0, window), "what was acknowledged can be read")
		p.recvFails(b, net.ErrClosed)
	})
}

func TestPeerThatTalksButCannotHearIsDead(t *testing.T) {
	simulate(t, 1, faults{}, func(p *pair) {
		p.link.filter = func(from *socket, _ header) bool { return from == p.sb }
		a, b := p.open(1)
		began := time.Now()
		require.NoError(p, send(p.Context(), b, 1))
		require.ErrorIs(p, send(p.Context(), a, window+1), ErrPeerDead)
		require.Less(p, time.Since(began), 11*time.Second)
	})
}

func TestDeadPeerErrorNamesTheWriteError(t *testing.T) {
	simulate(t, 1, faults{}, func(p *pair) {
		p.link.err = errors.New("no route")
		a, _ := p.open(1)
		err := send(p.Context(), a, window+1)
		require.ErrorIs(p, err, ErrPeerDead)
		require.ErrorIs(p, err, p.link.err)
	})
}

func TestSendWaitingForTheBufferCanBeInterrupted(t *testing.T) {
	simulate(t, 1, faults{}, func(p *pair) {
		a, b := p.open(1)
		full := p.ea.buffer.Stats().Capacity
		require.True(p, p.ea.buffer.TryAcquire(full))
		defer p.ea.buffer.Release(full)

		ctx, cancel := context.WithTimeout(p.Context(), time.Second)
		defer cancel()
		require.ErrorIs(p, a.Send(ctx, []byte("x")), context.DeadlineExceeded)

		sent := async(func() error { return a.Send(p.Context(), []byte("x")) })
		synctest.Wait()
		require.NoError(p, b.Close(p.Context()))
		require.ErrorIs(p, <-sent, ErrPeerClosed)
	})
}

func TestCancelledCallsLoseAndAddNothing(t *testing.T) {
	simulate(t, 1, faults{}, func(p *pair) {
		a, b := p.open(1)
		ctx, cancel := context.WithTimeout(p.Context(), time.Second)
		defer cancel()
		require.ErrorIs(p, send(ctx, a, 3*window), context.DeadlineExceeded)
		_, err := a.Recv(ctx)
		require.ErrorIs(p, err, context.DeadlineExceeded)

		require.NoError(p, expect(p.Context(), b, 0, 2*window))
		p.transfer(a, b, 3)
	})
}

func TestCancelledCloseIsNotMistakenForTheEnd(t *testing.T) {
	simulate(t, 1, faults{}, func(p *pair) {
		a, b := p.open(1)
		require.NoError(p, send(p.Context(), a, 2*window))
		ctx, cancel := context.WithTimeout(p.Context(), time.Second)
		defer cancel()
		require.ErrorIs(p, a.Close(ctx), context.DeadlineExceeded)
		require.Zero(p, p.ea.buffer.Stats().Held)
		require.ErrorIs(p, a.Send(p.Context(), nil), net.ErrClosed)

		require.NoError(p, expect(p.Context(), b, 0, window))
		p.recvFails(b, ErrPeerDead)
	})
}

func TestCloseSurvivesLostAcksAndIsThenForgotten(t *testing.T) {
	simulate(t, 1, faults{}, func(p *pair) {
		p.link.filter = func(from *socket, _ header) bool { return from == p.sa || from.written > 5 }
		a, b := p.open(1)
		p.transfer(a, b, 1)
		require.NoError(p, a.Close(p.Context()), "again")
		require.ErrorIs(p, a.Send(p.Context(), nil), net.ErrClosed)
		require.ErrorIs(p, b.Send(p.Context(), nil), ErrPeerClosed)
		p.recvFails(a, net.ErrClosed)

		time.Sleep(linger + time.Second)
		synctest.Wait()
		require.Empty(p, p.ea.conns)
		require.Empty(p, p.eb.conns)
	})
}

// Whichever way a connection ends, Close and Recv must not claim too much.
func TestCloseRacesEverything(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			simulate(t, seed, faults{loss: 0.02, dup: 0.02, reorder: 0.02}, func(p *pair) {
				rng := rand.New(rand.NewPCG(seed, 1))
				pause := func() time.Duration { return time.Duration(rng.IntN(8)) * latency }
				a, b := p.open(1)
				var (
					wg                sync.WaitGroup
					sent, got         [2]int
					closeErr, recvErr [2]error
				)
				for i, c := range []*Conn{a, b} {
					wg.Go(func() {
						for c.Send(p.Context(), message(c, sent[i])) == nil {
							sent[i]++
						}
					})
					wg.Go(func() {
						for ; ; got[i]++ {
							if recvErr[i] = expect(p.Context(), c, got[i], got[i]+1); recvErr[i] != nil {
								return
							}
						}
					})
					delay, patience := pause(), latency<<rng.IntN(16)
					wg.Go(func() {
						time.Sleep(delay)
						ctx, cancel := context.WithTimeout(p.Context(), patience)
						defer cancel()
						closeErr[i] = c.Close(ctx)
					})
				}
				if seed%4 == 0 {
					time.Sleep(pause())
					require.NoError(p, p.eb.Close())
				}
				wg.Wait()
				for i := range 2 {
					require.Error(p, errors.Unwrap(recvErr[i]), "wrong message: %v", recvErr[i])
					require.LessOrEqual(p, got[1-i], sent[i])
					if closeErr[i] == nil || errors.Is(recvErr[1-i], io.EOF) {
						require.Equal(p, sent[i], got[1-i])
					}
				}
			})
		})
	}
}
