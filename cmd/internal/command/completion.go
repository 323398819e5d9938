package command

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// completeWord starts the command line by which a shell asks for completions. The words
// typed so far follow, and then the unfinished one behind a colon, since PowerShell drops
// an empty argument. Run answers before it parses anything, so Tab can never run a command,
// as it can with the library's own completion.
const completeWord = "__complete"

// In a script, PROGRAM stands for the program's name. With no completions, each shell offers files.
var completionScripts = map[string]string{
	"bash": `_PROGRAM() {
	local IFS=$'\n'
	COMPREPLY=($(PROGRAM __complete "${COMP_WORDS[@]:1:COMP_CWORD-1}" ":${COMP_WORDS[COMP_CWORD]}" 2>/dev/null))
}
complete -o default -F _PROGRAM PROGRAM
`,
	"zsh": `_PROGRAM() {
	local -a found
	found=(${(f)"$(PROGRAM __complete "${(@)words[2,CURRENT-1]}" ":${words[CURRENT]}" 2>/dev/null)"})
	if (( $#found )); then compadd -- $found; else _files; fi
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit; }
compdef _PROGRAM PROGRAM
`,
	"fish": `function __PROGRAM_complete
	set -l words (commandline -opc)
	set -l current (commandline -ct)
	PROGRAM __complete $words[2..] ":$current" 2>/dev/null | string match -r '.+'
end
complete -c PROGRAM -n '__PROGRAM_complete >/dev/null' -f -a '(__PROGRAM_complete)'
`,
	"powershell": `Register-ArgumentCompleter -Native -CommandName PROGRAM, PROGRAM.exe -ScriptBlock {
	param($current, $line, $cursor)
	$words = @($line.CommandElements | Select-Object -Skip 1 | Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { $_.Extent.Text })
	PROGRAM __complete @words ":$current" | ForEach-Object { [System.Management.Automation.CompletionResult]::new($_) }
}
`,
}

var shells = []string{"bash", "zsh", "fish", "powershell"}

func completionCommand(program string) *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print the script that makes Tab complete commands and flags",
		ArgsUsage: strings.Join(shells, "|"),
		Description: strings.ReplaceAll(`Put the line for your shell in its start-up file.

   eval "$(PROGRAM completion bash)"
   eval "$(PROGRAM completion zsh)"
   PROGRAM completion fish | source
   PROGRAM completion powershell | Out-String | Invoke-Expression`, "PROGRAM", program),
		Action: func(c *cli.Context) error {
			script, known := completionScripts[c.Args().First()]
			if !known || c.NArg() != 1 {
				return fmt.Errorf("name one shell: %s", strings.Join(shells, ", "))
			}
			_, err := io.WriteString(c.App.Writer, strings.ReplaceAll(script, "PROGRAM", program))
			return err
		},
	}
}

// printCompletions answers a shell. args are those after completeWord.
func printCompletions(w io.Writer, root *cli.Command, args []string) {
	if len(args) == 0 {
		return
	}
	// Bash hands over the = of --flag=value as a word of its own.
	typed := slices.DeleteFunc(slices.Clone(args[:len(args)-1]), func(word string) bool { return word == "=" })
	current := strings.TrimPrefix(strings.TrimPrefix(args[len(args)-1], ":"), "=")
	for _, candidate := range candidates(root, typed, current) {
		if strings.HasPrefix(candidate, current) {
			fmt.Fprintln(w, candidate)
		}
	}
}

// candidates returns what may follow the words typed after the command c.
func candidates(c *cli.Command, typed []string, current string) []string {
	hasArguments := false
	for i := 0; i < len(typed); i++ {
		switch word := typed[i]; {
		case word == "--":
			return nil
		case takesValue(flagNamed(c, word)):
			if i++; i == len(typed) {
				return choicesOf(flagNamed(c, word), "")
			}
		case !hasArguments && c.Command(word) != nil:
			c = c.Command(word)
		case !strings.HasPrefix(word, "-") && word != "help":
			hasArguments = true
		}
	}

	var names []string
	switch flag, _, hasValue := strings.Cut(current, "="); {
	case hasValue:
		return choicesOf(flagNamed(c, flag), flag+"=")
	case strings.HasPrefix(current, "-"):
		names = append(spelt(c.VisibleFlags()), "--help")
		if !slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, current) }) {
			return spelt(c.Flags) // those that the help leaves out, such as --up-loss
		}
		return names
	case hasArguments:
		return nil
	case c.Name == "completion":
		return shells
	}
	for _, sub := range c.VisibleCommands() {
		names = append(names, sub.Name)
	}
	return names
}

func spelt(flags []cli.Flag) (names []string) {
	for _, f := range flags {
		names = append(names, "--"+f.Names()[0])
	}
	return names
}

// Suggest returns a flag for any text, for which Tab offers choices.
func Suggest(name, usage string, choices ...string) *cli.GenericFlag {
	flag := Func(name, "", usage, func(string) error { return nil })
	flag.Value.(*funcValue).choices = choices
	return flag
}

// flagNamed returns the flag of c that word names, or nil.
func flagNamed(c *cli.Command, word string) cli.Flag {
	for _, f := range c.Flags {
		if strings.HasPrefix(word, "-") && slices.Contains(f.Names(), strings.TrimLeft(word, "-")) {
			return f
		}
	}
	return nil
}

func takesValue(f cli.Flag) bool {
	doc, ok := f.(cli.DocGenerationFlag)
	return ok && doc.TakesValue()
}

// choicesOf returns the values of a flag made by Choice or Suggest, each behind prefix.
func choicesOf(f cli.Flag, prefix string) (values []string) {
	if generic, ok := f.(*cli.GenericFlag); ok {
		if value, ok := generic.Value.(*funcValue); ok {
			for _, choice := range value.choices {
				values = append(values, prefix+choice)
			}
		}
	}
	return values
}
