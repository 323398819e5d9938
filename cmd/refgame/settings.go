package main

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"net"
	"net/netip"

	"github.com/urfave/cli/v2"

	"github.com/disparity/disparity/cmd/internal/command"
	"github.com/disparity/disparity/cmd/internal/game"
	"github.com/disparity/disparity/cmd/internal/netcode"
)

const defaultServer = "127.0.0.1:7777"

// settingFlags returns a flag for each setting that one of the sides heeds.
func settingFlags(s *game.Settings, sides game.Side) []cli.Flag {
	var flags []cli.Flag
	for _, key := range game.Keys() {
		if key.Side&sides == 0 {
			continue
		}
		category := "The match:"
		if key.Side == game.ClientSide {
			category = "The player:"
		}
		set := func(text string) error { return key.Set(s, text) }
		if key.Switch {
			flags = append(flags, switchFlag(key.Name, category, key.Usage, key.Get(s) == "true", set))
			continue
		}
		f := command.Func(key.Name, key.Get(s), key.Usage, set)
		f.Category = category
		flags = append(flags, f)
	}
	return flags
}

func switchFlag(name, category, usage string, on bool, set func(string) error) cli.Flag {
	if on {
		usage += "; --" + name + "=false turns it off"
	}
	return &cli.BoolFlag{
		Name: name, Category: category, Usage: usage, Value: on,
		Action: func(_ *cli.Context, on bool) error { return set(fmt.Sprint(on)) },
	}
}

// labelled returns the user's labels, with one for each of a side's settings that is
// not at its default. So the analyzer does not pool matches that were played differently.
func labelled(given map[string]string, s game.Settings, side game.Side) map[string]string {
	labels, defaults := map[string]string{}, game.Defaults()
	for _, key := range game.Keys() {
		if value := key.Get(&s); key.Side == side && value != key.Get(&defaults) {
			labels[key.Name] = value
		}
	}
	maps.Copy(labels, given)
	return labels
}

// methodsFlag returns the flag --methods, and sets specs to its default.
func methodsFlag(specs *[]netcode.Spec, def string) cli.Flag {
	f := command.Func("methods", def, "run and log the comma-separated `METHODS`, such as buffered:buffer=50ms,reckon, or all; see refgame methods",
		func(text string) (err error) {
			*specs, err = netcode.ParseList(text)
			return err
		})
	f.Category = "The player:"
	if err := f.Value.(flag.Value).Set(def); err != nil {
		panic(err)
	}
	return f
}

// resolve looks up HOST:PORT, preferring IPv4 as a server on "localhost" does.
func resolve(address, flagName string) (netip.AddrPort, error) {
	addr, err := net.ResolveUDPAddr("udp", address)
	if err == nil && (addr.Port == 0 || addr.IP == nil || addr.IP.IsUnspecified()) {
		err = errors.New("it needs a host and a port")
	}
	if err != nil {
		return netip.AddrPort{}, fmt.Errorf("cannot use --%s %s (%w): write it like %s", flagName, address, err, defaultServer)
	}
	return netip.AddrPortFrom(addr.AddrPort().Addr().Unmap(), uint16(addr.Port)), nil
}

func listen(address, flagName string) (*net.UDPConn, error) {
	conn, err := net.ListenPacket("udp", address)
	if err != nil {
		return nil, command.ListenError(err, address, flagName)
	}
	return conn.(*net.UDPConn), nil
}
