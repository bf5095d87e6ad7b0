package lean

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestMain(m *testing.M) {
	os.Unsetenv("GOMAXPROCS")
	Serve()
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sockets(t *testing.T) (near, far net.Conn) {
	listener := Listener(must(net.Listen("tcp", "127.0.0.1:0")))
	defer listener.Close()
	near, far = Conn(must(net.Dial("tcp", listener.Addr().String()))), must(listener.Accept())
	t.Cleanup(func() { near.Close(); far.Close() })
	return near, far
}

func pipes(t *testing.T) (near, far io.ReadWriteCloser) {
	offer := OfferPipes()
	if far = TakePipes(offer.Text); far == nil {
		t.Fatalf("%q was not taken", offer.Text)
	}
	near = offer.Settle(true)
	t.Cleanup(func() { near.Close(); far.Close() })
	return near, far
}

func TestStreamsCarryEverythingAndReportTheirEnd(t *testing.T) {
	data := make([]byte, 16<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	nearSocket, farSocket := sockets(t)
	nearPipes, farPipes := pipes(t)
	for name, ends := range map[string][2]io.ReadWriteCloser{"sockets": {nearSocket, farSocket}, "pipes": {nearPipes, farPipes}} {
		sent := ends[0].(TryWriter).TryWrite(data)
		if sent == 0 || sent == len(data) {
			t.Fatalf("%s took %d bytes that nobody read", name, sent)
		}
		go func() {
			defer ends[0].Close()
			if n, err := ends[0].Write(data[sent:]); n != len(data)-sent || err != nil {
				t.Errorf("%s: wrote %d: %v", name, n, err)
			}
		}()
		if got, err := io.ReadAll(ends[1]); err != nil || !bytes.Equal(got, data) {
			t.Errorf("%s: read %d bytes: %v", name, len(got), err)
		}
		if _, err := ends[1].Write(data); !errors.Is(err, syscall.EPIPE) && !errors.Is(err, syscall.ECONNRESET) {
			t.Errorf("%s: a write to nobody gives %v", name, err)
		}
	}
}

func TestAWaitingReadEndsAtItsDeadlineOrAClose(t *testing.T) {
	conn, _ := sockets(t)
	_ = conn.SetReadDeadline(time.Now().Add(time.Millisecond))
	if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) || !os.IsTimeout(err) {
		t.Errorf("got %v", err)
	}
	near, _ := pipes(t)
	time.AfterFunc(time.Millisecond, func() { near.Close() })
	if _, err := near.Read(make([]byte, 1)); err == nil {
		t.Error("a closed pipe was read")
	}
}

func TestOnlyTheOfferedPipesAreTaken(t *testing.T) {
	offer, other := OfferPipes(), OfferPipes()
	defer offer.Settle(false)
	defer other.Settle(false)
	first, second, _ := strings.Cut(offer.Text, " ")
	path, _, _ := strings.Cut(first, "=")
	_, otherIdentity, _ := strings.Cut(strings.Fields(other.Text)[0], "=")
	file := must(os.Create(t.TempDir() + "/file"))
	defer file.Close()
	for _, text := range []string{"", first, path + "=" + otherIdentity + " " + second, first + " " + describe(file), "/proc/0/fd/0= " + second} {
		if TakePipes(text) != nil {
			t.Errorf("%q was taken", text)
		}
	}
}

func TestWhatIsInheritedStaysBlockingForOthers(t *testing.T) {
	var pipe [2]int
	must(0, unix.Pipe2(pipe[:], unix.O_CLOEXEC))
	data := bytes.Repeat([]byte("ab"), 2<<20)
	for name, ends := range map[string][2]int{"pipe": pipe, "socket": must(unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0))} {
		var streams [2]io.ReadWriter
		for i, fd := range ends {
			file := os.NewFile(uintptr(fd), name)
			defer file.Close()
			streams[i] = Inherited(file)
			if _, lean := streams[i].(TryWriter); !lean {
				t.Fatalf("a %s stayed a %T", name, streams[i])
			}
			if must(unix.FcntlInt(file.Fd(), unix.F_GETFL, 0))&unix.O_NONBLOCK != 0 {
				t.Errorf("a %s no longer blocks", name)
			}
		}
		// On one processor, a call that blocked would keep the other side from ever running.
		awaitRest(t)
		go func() { must(streams[1].Write(data)) }()
		got := make([]byte, len(data))
		if _, err := io.ReadFull(streams[0], got); err != nil || !bytes.Equal(got, data) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func awaitRest(t *testing.T) {
	for deadline := time.Now().Add(time.Minute); governor.state.Load() != resting; time.Sleep(tick) {
		if time.Now().After(deadline) {
			t.Fatal("the ticks never end")
		}
	}
	if runtime.GOMAXPROCS(0) != 1 {
		t.Fatalf("%d processors are kept at rest", runtime.GOMAXPROCS(0))
	}
}

func TestAllProcessorsAreUsedOnlyWhileTheyAreWanted(t *testing.T) {
	awaitRest(t)
	if Widen(); runtime.GOMAXPROCS(0) != Processors {
		t.Errorf("it has %d of %d processors", runtime.GOMAXPROCS(0), Processors)
	}
	awaitRest(t)
}

// Direct system calls leave the monitor asleep, and without it a loop would keep the one processor.
func TestALoopThatARequestStartsHoldsUpNoOther(t *testing.T) {
	near, second := pipes(t)
	var heard atomic.Bool
	go func() {
		_, err := second.Read(make([]byte, 1))
		heard.Store(err == nil)
	}()
	awaitRest(t)
	request := exec.Command("sh", "-c", "sleep 0.2; echo") // a timer of our own would wake the monitor
	from := must(request.StdoutPipe()).(*os.File)
	must(0, request.Start())
	defer request.Wait() //nolint:errcheck // It has written.
	must(Pipe(from).Read(make([]byte, 1)))
	must(near.Write([]byte("b")))
	for deadline := time.Now().Add(20 * time.Second); !heard.Load(); {
		if time.Now().After(deadline) {
			t.Fatal("the loop was never preempted")
		}
	}
}
