package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/disparity/disparity/cmd/internal/command"
)

func analyzeCommand() *cli.Command {
	var (
		in   analysis
		out  output
		rows rowsFile
	)
	rowsFlag := command.Func("rows", "", "write every joined sample to `FILE` as CSV, compressed if it ends in .gz or .zst", rows.choose)
	return &cli.Command{
		Name:      "analyze",
		Aliases:   []string{"analyse"},
		Usage:     "measure the disparity in a run's logs",
		ArgsUsage: "LOG...",
		Description: `Each LOG is a file, a folder or a pattern. It takes a server's log and at least
one client's; a proxy's log helps to explain the worst moments.

   disparity analyze logs
   disparity analyze logs --html report.html
   disparity analyze logs --from 10s --view remote --format json
   disparity analyze --server host.csv alice.csv --map Player1=p1`,
		Flags: slices.Concat(out.flags(), []cli.Flag{rowsFlag}, in.flags(), in.modelFlags()),
		Action: func(c *cli.Context) error {
			out.prepare(&in.options)
			if err := rows.open(&in.options); err != nil {
				return err
			}
			defer rows.discard()
			result, err := in.run(c, c.Args().Slice())
			if err != nil {
				return err
			}
			if err := out.write(c, result); err != nil {
				return err
			}
			return rows.finish(c.App.ErrWriter)
		},
	}
}
