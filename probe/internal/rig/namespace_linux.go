package rig

import (
	"crypto/rand"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// A Namespace is a network of the test's own, with only loopback until it is wired to another.
type Namespace struct {
	Name string
	t    *testing.T
	ip   string
}

// NewNamespace makes a namespace that lasts as long as the test. It needs root.
func NewNamespace(t *testing.T) Namespace {
	t.Helper()
	n := Namespace{Name: "disparity-" + rand.Text()[:8], t: t, ip: Tool(t, "ip")}
	if os.Geteuid() != 0 {
		t.Skip("network namespaces need root")
	}
	if output, err := exec.Command(n.ip, "netns", "add", n.Name).CombinedOutput(); err != nil {
		Missing(t, "cannot make a network namespace: %s", output)
	}
	t.Cleanup(func() {
		if err := exec.Command(n.ip, "netns", "delete", n.Name).Run(); err != nil {
			t.Error(err)
		}
	})
	n.IP("link set lo up")
	return n
}

// IP runs an ip command in the namespace.
func (n Namespace) IP(command string) {
	n.t.Helper()
	Run(n.t, append([]string{n.ip, "-n", n.Name}, strings.Fields(command)...)...)
}

// Command returns the command line that runs argv in the namespace.
func (n Namespace) Command(argv ...string) []string {
	return slices.Concat([]string{n.ip, "netns", "exec", n.Name}, argv)
}

// ListenUDP opens a socket in the namespace.
func (n Namespace) ListenUDP(address string) (conn net.PacketConn) {
	n.t.Helper()
	failed := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread ends with the goroutine
		fd, err := unix.Open("/var/run/netns/"+n.Name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err == nil {
			err = unix.Setns(fd, unix.CLONE_NEWNET)
			_ = unix.Close(fd) // it was only a handle
		}
		if err == nil {
			conn, err = net.ListenPacket("udp", address)
		}
		failed <- err
	}()
	if err := <-failed; err != nil {
		n.t.Fatal(err)
	}
	return conn
}
