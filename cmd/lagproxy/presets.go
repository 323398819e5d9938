package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/disparity/disparity/cmd/internal/command"
	"github.com/disparity/disparity/proxy/scenario"
)

func presetsCommand() *cli.Command {
	var format string
	return &cli.Command{
		Name:  "presets",
		Usage: "list the named networks, and where their figures come from",
		Flags: []cli.Flag{command.Format(&format, "text", "json")},
		Action: func(c *cli.Context) error {
			if format == "json" {
				return printJSON(c.App.Writer, map[string]any{"presets": scenario.Presets()})
			}
			var b strings.Builder
			for _, p := range scenario.Presets() {
				fmt.Fprintln(&b, p.Name)
				for _, line := range [][2]string{{"settings", p.Settings}, {"measured", p.Measured}, {"convention", p.Convention}} {
					if line[1] != "" {
						fmt.Fprintf(&b, "  %-12s%s\n", line[0], line[1])
					}
				}
			}
			b.WriteString("\nUse one with --preset NAME; other flags override it. All settings but rtt apply in each direction.\n")
			_, err := io.WriteString(c.App.Writer, b.String())
			return err
		},
	}
}
