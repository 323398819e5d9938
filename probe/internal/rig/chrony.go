package rig

import (
	"net"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/disparity/disparity/probe/clock"
)

// Chrony starts chronyd with no configuration but the lines given. It may not touch the
// system's clock (-x), and has no command port.
func Chrony(t *testing.T, flags []string, lines ...string) *Process {
	t.Helper()
	chronyd := Tool(t, "chronyd")
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	lines = append(lines, "cmdport 0", "bindcmdaddress /", "pidfile "+filepath.Join(t.TempDir(), "pid"))
	config := Write(t, "chrony.conf", strings.Join(lines, "\n")+"\n")
	return Start(t, append([]string{chronyd, "-x", "-d", "-4", "-U", "-u", me.Username, "-f", config}, flags...)...)
}

// ChronyServer starts an NTP server that serves this machine's time on loopback, and returns its address.
func ChronyServer(t *testing.T) string {
	t.Helper()
	address := FreeUDP(t)
	_, port, _ := net.SplitHostPort(address)
	server := Chrony(t, nil, "bindaddress 127.0.0.1", "port "+port, "allow 127.0.0.1", "local stratum 3")
	server.Await("Disabled control of system clock")
	for giveUp := time.Now().Add(Patience); ; time.Sleep(20 * time.Millisecond) {
		_, err := clock.Client{Source: address}.Query(t.Context())
		if err == nil {
			return address
		}
		if time.Now().After(giveUp) {
			t.Fatalf("%v\n%s", err, server.Output())
		}
	}
}

// FreeUDP returns a loopback address that was free a moment ago, for a program that cannot pick one itself.
func FreeUDP(t *testing.T) string {
	t.Helper()
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err == nil {
		err = conn.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	return conn.LocalAddr().String()
}
