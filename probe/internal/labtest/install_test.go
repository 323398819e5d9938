package labtest

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/disparity/disparity/probe/internal/rig"
)

// Each process runs in an empty folder, so pages, presets and experiments must be inside the programs.
func TestInstalledProgramsNeedNoCheckout(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	logs, page := filepath.Join(out, "logs"), filepath.Join(out, "report.html")
	start(t, "disparity demo --duration 2s --out", logs).Wait()
	start(t, "disparity analyze --html", page, logs).Wait()
	if html := rig.Read(t, page); !strings.Contains(html, "<svg") || !strings.Contains(html, "<style") {
		t.Error("the report lacks its charts or its style")
	}
	for line, want := range map[string]string{
		"disparity --version":              "disparity version ",
		"lagproxy --version":               "lagproxy version ",
		"refgame --version":                "refgame version ",
		"lagproxy presets":                 "wifi-bad",
		"refgame methods":                  "kalman",
		"disparity experiment --print lan": "matrix:",
	} {
		if output := start(t, line).Wait(); !strings.Contains(output, want) {
			t.Errorf("%s printed %s", line, output)
		}
	}

	game := start(t, "refgame play --bots 1 --ntp none")
	reply, err := http.Get(game.Await(`(http://127\.0\.0\.1:\S+)\s`)[1])
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = reply.Body.Close() }()
	if html, err := io.ReadAll(reply.Body); err != nil || !strings.Contains(string(html), "<canvas") {
		t.Errorf("the game's page is %s, %v", html, err)
	}
}

// Copies of the examples run in a module of their own, which can reach nothing internal.
func TestAnotherModuleRunsTheExamples(t *testing.T) {
	t.Parallel()
	rig.Slow(t)
	const module = "github.com/disparity/disparity"
	source, err := filepath.Abs(checkout)
	if err != nil {
		t.Fatal(err)
	}
	game := filepath.Dir(rig.Write(t, "go.sum", rig.Read(t, filepath.Join(source, "go.sum"))))
	packages := []string{"probe", "proxy"}
	for _, name := range packages {
		example := filepath.Dir(rig.Write(t, "example_test.go", rig.Read(t, filepath.Join(source, name, "example_test.go"))))
		if err := os.CopyFS(filepath.Join(game, name), os.DirFS(example)); err != nil {
			t.Fatal(err)
		}
	}
	var output []byte
	for _, args := range [][]string{
		{"mod", "init", "example.com/game"},
		{"mod", "edit", "-require=" + module + "@v0.0.0", "-replace=" + module + "=" + source},
		{"test", "-mod=mod", "-vet=off", "-v", "./..."},
	} {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir, cmd.Env = game, append(os.Environ(), "GOWORK=off")
		if output, err = cmd.CombinedOutput(); err != nil {
			t.Fatalf("go %v: %v\n%s", args, err, output)
		}
	}
	if strings.Count(string(output), "--- PASS: Example") < len(packages) || strings.Contains(string(output), "no tests to run") {
		t.Errorf("not every package ran an example:\n%s", output)
	}
}

func TestTabCompletesInEachShell(t *testing.T) {
	t.Parallel()
	// Each script prints what Tab offers after "disparity upload --format j".
	for shell, script := range map[string]string{
		"bash": `eval "$(disparity completion bash)"; COMP_WORDS=(disparity upload --format j) COMP_CWORD=3
			$(complete -p disparity | sed 's/.*-F \([^ ]*\).*/\1/'); echo "${COMPREPLY[@]}"`,
		"zsh": `eval "$(disparity completion zsh)"; compadd() { echo $@[2,-1] }; words=(disparity upload --format j) CURRENT=4
			$_comps[disparity]`,
		"fish": `disparity completion fish | source; complete -C 'disparity upload --format j'`,
	} {
		t.Run(shell, func(t *testing.T) {
			path, home := filepath.Dir(program(t, "disparity")[0])+":"+os.Getenv("PATH"), t.TempDir()
			if got := rig.Start(t, "env", "PATH="+path, "HOME="+home, rig.Tool(t, shell), "-c", script).Wait(); got != "json\n" {
				t.Errorf("got %q", got)
			}
		})
	}
}
