// Refgame is the reference game: an authoritative server, and clients that run every netcode method.
package main

import (
	"github.com/urfave/cli/v2"

	"github.com/disparity/disparity/cmd/internal/command"
)

func main() { command.Main(newApp()) }

func newApp() *cli.App {
	return &cli.App{
		Name:  "refgame",
		Usage: "a small shooter in which every netcode technique can be switched and measured",
		Commands: []*cli.Command{
			serverCommand(),
			clientCommand(),
			playCommand(),
			methodsCommand(),
		},
	}
}
