package live

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
)

// TimeSource returns where a client's probe should sync, given what the server
// told it (client.Joined.TimeSource) and the address that it dialled.
//
// The game's port may be a proxy's, but the time source has a port of its own,
// so the exchange goes around the proxy. No machine but the one dialled is ever
// contacted on a server's word.
func TimeSource(told string, dialled netip.AddrPort) (string, error) {
	host, portText, err := net.SplitHostPort(told)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	switch {
	case told == "":
		return "", errors.New("the server has no time source")
	case err == nil && portErr == nil && (host == "" || host == dialled.Addr().String()):
		return netip.AddrPortFrom(dialled.Addr(), uint16(port)).String(), nil
	}
	return "", fmt.Errorf("the server syncs to %s, which is not on the machine dialled", told)
}
