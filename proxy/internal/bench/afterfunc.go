//go:build linux

package main

import (
	"bytes"
	"fmt"
	"net"
	"net/netip"
	"os"
	"time"
)

const roleAfterFunc = "afterfunc"

// runAfterFunc is the relay that a Go programmer would write first: a goroutine
// for each socket and a timer for each packet. It gets lagproxy's buffer size.
func runAfterFunc(listen, target string) error {
	const buffer = 4 << 20
	front, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.MustParseAddrPort(listen)))
	if err != nil {
		return err
	}
	// Its errors are ignored from here on: the meter sees them as loss.
	_ = front.SetReadBuffer(buffer)
	fmt.Fprintln(os.Stderr, "ready")

	backs := map[netip.AddrPort]*net.UDPConn{}
	received := make([]byte, 1<<16)
	for {
		n, client, err := front.ReadFromUDPAddrPort(received)
		if err != nil {
			return err
		}
		back := backs[client]
		if back == nil {
			if back, err = net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(netip.MustParseAddrPort(target))); err != nil {
				return err
			}
			_ = back.SetReadBuffer(buffer)
			backs[client] = back
			go relayReplies(back, front, client)
		}
		payload := bytes.Clone(received[:n])
		time.AfterFunc(delay, func() { _, _ = back.Write(payload) })
	}
}

func relayReplies(back, front *net.UDPConn, client netip.AddrPort) {
	received := make([]byte, 1<<16)
	for {
		if n, err := back.Read(received); err == nil {
			payload := bytes.Clone(received[:n])
			time.AfterFunc(delay, func() { _, _ = front.WriteToUDPAddrPort(payload, client) })
		}
	}
}
