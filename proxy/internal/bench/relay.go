//go:build linux

package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/disparity/disparity/proxy/internal/bench/meter"
)

const (
	delay       = 50 * time.Millisecond // each way
	payloadSize = 100
)

// A relay is one of the things compared. With no command, clients talk straight to the server.
type relay struct {
	name    string
	command func(listen, target string) []string
}

// The places of the relays in contestants.
const (
	noRelay = iota
	afterFunc
	lagproxy
)

func contestants(self, binary string, portable bool) []relay {
	ours := func(extra ...string) func(listen, target string) []string {
		return func(listen, target string) []string {
			return append([]string{binary, "--listen", listen, "--target", target, "--delay", delay.String()}, extra...)
		}
	}
	relays := []relay{
		noRelay:   {name: "no relay"},
		afterFunc: {"time.AfterFunc", func(listen, target string) []string { return []string{self, roleAfterFunc, listen, target} }},
		lagproxy:  {"lagproxy", ours()},
	}
	if portable {
		relays = append(relays, relay{"lagproxy --portable", ours("--portable")})
	}
	return relays
}

// A trial is one run of the meter through a fresh relay.
type trial struct {
	meter.Report
	busyCPU, idleCPU float64 // cores that the relay used while the clients sent, and afterwards
}

func (r relay) try(clients, rate int, length, idle time.Duration) (t trial, err error) {
	c := meter.Config{Clients: clients, Rate: rate, Size: payloadSize, Duration: length, Warmup: 200 * time.Millisecond, Grace: 100 * time.Millisecond}
	if c.Echo, err = freeAddr(2); err != nil {
		return t, err
	}
	if c.To = c.Echo; r.command == nil {
		t.Report, err = meter.Measure(c)
		return t, err
	}
	if c.To, err = freeAddr(3); err != nil {
		return t, err
	}
	p, err := startProcess(r.command(c.To.String(), c.Echo.String()))
	if err != nil {
		return t, err
	}
	defer p.stop()

	c.RTT = 2 * delay
	before := p.cpuTime()
	t.Report, err = meter.Measure(c)
	after := p.cpuTime()
	t.busyCPU = (after - before).Seconds() / length.Seconds()
	if idle > 0 {
		time.Sleep(idle)
		t.idleCPU = (p.cpuTime() - after).Seconds() / idle.Seconds()
	}
	return t, err
}

// freeAddr finds a port on 127.0.0.host. Client sockets are on 127.0.0.1, so they cannot take it first.
func freeAddr(host byte) (netip.AddrPort, error) {
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, host)})
	if err != nil {
		return netip.AddrPort{}, err
	}
	return netip.MustParseAddrPort(conn.LocalAddr().String()), conn.Close()
}

type process struct{ *exec.Cmd }

// startProcess returns once the program has printed a line to its standard error.
func startProcess(args []string) (process, error) {
	p := process{exec.Command(args[0], args[1:]...)}
	p.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	stderr, err := p.StderrPipe()
	if err == nil {
		err = p.Start()
	}
	if err != nil {
		return p, err
	}
	if _, err := bufio.NewReader(stderr).ReadString('\n'); err != nil {
		return p, errors.Join(fmt.Errorf("%s did not start: %w", args[0], err), p.Wait())
	}
	go io.Copy(io.Discard, stderr) //nolint:errcheck // only to keep the pipe from filling
	return p, nil
}

func (p process) stop() {
	_ = p.Process.Kill() // fails only if it has ended already
	_ = p.Wait()         // reports the kill
}

func (p process) cpuTime() time.Duration {
	clock := int32(^p.Process.Pid<<3 | 2) // as clock_getcpuclockid makes it
	var used unix.Timespec
	if err := unix.ClockGettime(clock, &used); err != nil {
		panic(err) // the process is ours and not yet waited for
	}
	return time.Duration(used.Nano())
}
