package sim

import (
	"fmt"
	"iter"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A thread is a coroutine that pauses before each operation on shared state.
type thread struct {
	name    string
	daemon  bool
	body    func()
	channel chan struct{}

	memory  uint64        // a hash of what it has seen, which decides its local state
	options []func() bool // whether each step that it could take is enabled; none once it has ended
	chosen  int
	resume  func() (struct{}, bool)
	pause   func(struct{}) bool
	stop    func()
}

var (
	threads []*thread
	current *thread   // nil while setting up, checking or abandoning a run
	trace   *[]string // if set, collects the steps
)

// Go adds a thread that must end. Threads of one name must be interchangeable.
func Go(name string, body func()) {
	t := &thread{name: name, body: body, channel: make(chan struct{}), stop: func() {}}
	Channel(t.channel)
	threads = append(threads, t)
}

// Daemon adds a thread that may stay blocked for ever.
func Daemon(name string, body func()) {
	Go(name, body)
	threads[len(threads)-1].daemon = true
}

// start runs t from its beginning up to its first step.
func (t *thread) start() {
	t.memory = 1
	t.resume, t.stop = iter.Pull(func(pause func(struct{}) bool) {
		defer func() {
			t.memory, t.options = 0, t.options[:0]
			if r := recover(); r != nil && current == t {
				Check(false, fmt.Sprint(t.name, " panicked: ", r))
			}
		}()
		t.pause = pause
		t.body()
	})
	t.run(0)
}

func (t *thread) run(option int) {
	current, t.chosen = t, option
	t.resume()
	current = nil
}

func always() bool { return true }

// step pauses the calling thread until the search chooses one of its options.
func step(options ...func() bool) int {
	t := current
	if t == nil {
		return 0
	}
	t.options = append(t.options[:0], options...)
	if !t.pause(struct{}{}) {
		panic("abandoned")
	}
	for depth := 1; trace != nil; depth++ {
		if pc, file, line, _ := runtime.Caller(depth); !strings.HasPrefix(runtime.FuncForPC(pc).Name(), "interleave/sim.") {
			*trace = append(*trace, fmt.Sprintf("%d: %s at %s:%d", slices.Index(threads, t), t.name, filepath.Base(file), line))
			break
		}
	}
	saw(uint64(t.chosen))
	return t.chosen
}

// saw adds to what the calling thread remembers.
func saw(hash uint64) {
	if current != nil {
		current.memory = mix(current.memory, hash)
	}
}
