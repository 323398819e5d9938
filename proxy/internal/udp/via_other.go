//go:build !linux && !darwin && !windows

package udp

import (
	"errors"
	"net/netip"
)

func reportVia(uintptr, bool) error {
	return errors.New("on this system replies could come from the wrong address: listen on one address, not on all")
}

func (*ancillaryBuffer) parse(int) ancillary { return ancillary{} }

func (*ancillaryBuffer) sendVia(netip.Addr) []byte { return nil }
