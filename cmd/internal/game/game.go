// Package game holds what the reference game's server and client share: their
// settings, and the shape in which a driver runs them.
//
// Below it are world (the rules), wire (the protocol), bot (the players),
// server, client, and live (the driver for real sockets).
package game

import (
	"math"
	"net/netip"
	"strconv"
	"time"
)

// A Node is a server or a client: a state machine that is handed the time.
// Times are readings of the node's own clock, and never go backwards. A driver
// begins with Advance, and reads Wake anew after every call.
type Node interface {
	// Receive takes a datagram, which it does not keep.
	Receive(now time.Duration, from netip.AddrPort, datagram []byte)
	// Advance does all that is due. It may be called early, or late.
	Advance(now time.Duration)
	// Wake returns when Advance is next due, which may be at once; Never when the node is done.
	Wake() time.Duration
	// Stop says goodbye and ends the node. It does not close the probe.
	Stop(now time.Duration)
	// Err returns why the node ended by itself, or nil.
	Err() error
}

// Never is the Wake of a node that is done.
const Never = time.Duration(math.MaxInt64)

// Send sends a datagram. It must not keep it: the node reuses the buffer.
type Send func(to netip.AddrPort, datagram []byte)

const (
	// Unit is that of the positions in the game's logs.
	Unit = "m"
	// Repeats is how often a message that nobody acknowledges is sent.
	Repeats = 3
)

// Round rounds a number for a log, to keep it short.
func Round(x float64) float64 { return math.Round(x*1e5) / 1e5 }

// ShotID names a shot in the shooter's log and the server's alike.
func ShotID(shooter string, tick int64) string { return shooter + "@" + strconv.FormatInt(tick, 10) }
