package main

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/disparity/disparity/cmd/internal/command"
	"github.com/disparity/disparity/cmd/internal/netcode"
)

func methodsCommand() *cli.Command {
	var format string
	return &cli.Command{
		Name:   "methods",
		Usage:  "list the netcode methods, with their parameters and defaults",
		Flags:  []cli.Flag{command.Format(&format, "text", "json")},
		Action: func(c *cli.Context) error { return printSummary(c, format, listMethods()) },
	}
}

type methodList struct {
	Schema  int           `json:"schema"`
	Methods []methodEntry `json:"methods"`
}

type methodEntry struct {
	Name       string       `json:"name"`
	View       netcode.Kind `json:"view"`
	Summary    string       `json:"summary"`
	Parameters []paramEntry `json:"parameters"`
}

type paramEntry struct {
	Name    string `json:"name"`
	Default string `json:"default"`
	Help    string `json:"help"`
}

func listMethods() methodList {
	list := methodList{Schema: 1}
	for _, m := range netcode.Methods() {
		entry := methodEntry{Name: m.Name, View: m.Kind(), Summary: m.Summary, Parameters: []paramEntry{}}
		for _, p := range m.Params {
			entry.Parameters = append(entry.Parameters, paramEntry{p.Name, p.Default, p.Help})
		}
		list.Methods = append(list.Methods, entry)
	}
	return list
}

func (l methodList) String() string {
	var text strings.Builder
	for _, section := range []struct {
		view  netcode.Kind
		title string
	}{{netcode.KindRemote, "For other players:"}, {netcode.KindOwn, "For the player's own entity:"}} {
		fmt.Fprintf(&text, "%s\n\n", section.title)
		for _, m := range l.Methods {
			if m.View != section.view {
				continue
			}
			fmt.Fprintf(&text, "%-24s%s\n", m.Name, m.Summary)
			for _, p := range m.Parameters {
				fmt.Fprintf(&text, "    %-22s%s\n", p.Name+"="+p.Default, p.Help)
			}
		}
		text.WriteString("\n")
	}
	text.WriteString("Give parameters after colons, and methods between commas:\n  refgame client --methods buffered:buffer=50ms,buffered:buffer=150ms,reckon:correct=linear\n")
	return text.String()
}
