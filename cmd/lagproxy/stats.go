package main

import (
	"net/http"

	"github.com/urfave/cli/v2"

	"github.com/disparity/disparity/cmd/internal/command"
	"github.com/disparity/disparity/proxy"
)

func statsCommand() *cli.Command {
	var (
		api    remote
		format string
	)
	return &cli.Command{
		Name:  "stats",
		Usage: "print the summary of a running proxy",
		Flags: append(api.flags(), command.Format(&format, "text", "json")),
		Action: func(c *cli.Context) error {
			var stats proxy.Stats
			if err := api.call(c.Context, http.MethodGet, "/v1/stats", nil, &stats); err != nil {
				return err
			}
			return printStats(c, stats, format)
		},
	}
}
