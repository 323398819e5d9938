package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func lme4Fixture(name string) string {
	return filepath.Join("..", "..", "analyze", "model", "testdata", "lme4", name)
}

// matchReference checks that got has all of want. The model's own tests hold
// each figure to its tolerance; this is about the keys and what is under them.
func matchReference(t *testing.T, path string, got, want any) {
	t.Helper()
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for key := range want {
			if _, ok := object[key]; ok {
				matchReference(t, path+"."+key, object[key], want[key])
			} else if key != "versions" && key != "shift" {
				t.Errorf("%s lacks %s", path, key)
			}
		}
	case []any:
		list, _ := got.([]any)
		if len(list) != len(want) {
			t.Fatalf("%s = %v, want %v", path, got, want)
		}
		for i := range want {
			matchReference(t, fmt.Sprintf("%s[%d]", path, i), list[i], want[i])
		}
	case float64:
		tolerance := 1e-6 + 1e-5*math.Abs(want)
		if strings.HasSuffix(path, ".df") || strings.HasSuffix(path, ".p") {
			tolerance *= 100
		}
		if number, ok := got.(float64); !ok || math.Abs(number-want) > tolerance {
			t.Errorf("%s = %v, want %v", path, got, want)
		}
	default:
		if got != want {
			t.Errorf("%s = %v, want %v", path, got, want)
		}
	}
}

func TestFitPrintsWhatLme4Does(t *testing.T) {
	for _, name := range []string{"study", "unbalanced", "singular", "two-clients", "large-offset", "one-method"} {
		stdout, stderr, status := run(t, "fit", lme4Fixture(name+".csv"), "--baseline", "interpolation", "--format", "json")
		reference, err := os.ReadFile(lme4Fixture(name + ".json"))
		var got, want any
		if err != nil || status != 0 || stderr != "" || json.Unmarshal([]byte(stdout), &got) != nil || json.Unmarshal(reference, &want) != nil {
			t.Fatalf("%s: %v, status %d, %s%s", name, err, status, stderr, stdout)
		}
		matchReference(t, name, got, want)
	}
}

func TestFitTextHasTheStudysFigures(t *testing.T) {
	stdout, _, _ := run(t, "fit", lme4Fixture("study.csv"))
	for _, want := range []string{"0.002644", "0.017736", "0.221746", "0.853203", "0.034540", "-0.082035", "velocity:kalman", "a column t_s"} {
		if !strings.Contains(stdout, want) {
			t.Errorf("no %q in\n%s", want, stdout)
		}
	}
	if stdout, _, _ = run(t, "fit", lme4Fixture("study.csv"), "--baseline", "kalman"); !strings.Contains(stdout, "-0.034540") {
		t.Errorf("the baseline did not change:\n%s", stdout)
	}
}

func writeTable(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "table.csv")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFitGivesVerdictsOnATableWithTimes(t *testing.T) {
	text := "client,entity,view,method,t_s,velocity,disparity\n"
	for i := range 100 {
		v, wobble := 3+math.Sin(float64(i)), 0.01*math.Sin(float64(i*i))
		text += fmt.Sprintf("a,p2,remote,lerp,%g,%g,%g\n", float64(i)/10, v, 1+0.1*v)
		text += fmt.Sprintf("a,p2,remote,new\x1b[2J,%g,%g,%g\n", float64(i)/10, v, 0.75+0.1*v+wobble)
		text += fmt.Sprintf("a,p1,own,wait,%g,%g,2\n", float64(i)/10, v)
	}
	path := writeTable(t, text+"a,p2,remote,lerp,1,nan,1\n")
	stdout, stderr, status := run(t, "fit", path, "--view", "remote")
	if status != 0 || !strings.Contains(stdout, "`new\\x1b[2J` is 0.25") || !strings.Contains(stdout, "Rows: 200.") || strings.Contains(stdout, "\x1b") {
		t.Errorf("status %d:\n%s", status, stdout)
	}
	if !strings.Contains(stderr, "table.csv:302") || strings.Contains(stderr, "--view") {
		t.Errorf("warnings: %s", stderr)
	}
	_, stderr, _ = run(t, "fit", writeTable(t, text+"a,p2,remote,Lerp,1,1,1\n"))
	if !strings.Contains(stderr, "choose one with --view") || !strings.Contains(stderr, `"Lerp" and "lerp" are taken as different`) {
		t.Errorf("warnings: %s", stderr)
	}
}

func TestFitRefusesWithTheCause(t *testing.T) {
	const header = "disparity,velocity,method,client\n"
	for want, args := range map[string][]string{
		"name one table":                     {},
		"absent.csv":                         {"absent.csv"},
		"client":                             {writeTable(t, "disparity,velocity,method\n1,2,a\n")},
		"no rows":                            {writeTable(t, header)},
		"disparity is the same in every row": {writeTable(t, header+strings.Repeat("1,2,a,c\n1,3,a,c\n", 5))},
		`choose one of "interpolation"`:      {lme4Fixture("one-method.csv"), "--baseline", "lerp"},
		"has no column view":                 {lme4Fixture("one-method.csv"), "--view", "own"},
	} {
		stdout, stderr, status := run(t, append([]string{"fit"}, args...)...)
		if status != 2 || stdout != "" || !strings.Contains(stderr, want) || strings.Count(stderr, "\n") != 1 {
			t.Errorf("%v: status %d, %q, %q; want %q", args, status, stdout, stderr, want)
		}
	}
}

func TestFitHeedsPoolsAndHosts(t *testing.T) {
	text := "client,method,velocity,disparity,pool,host\n"
	for i := range 20 {
		text += fmt.Sprintf("a,lerp,%d,%d,network=lan,false\nb,lerp,%[1]d,%[1]d,network=4g,false\nh,lerp,%[1]d,0,network=4g,true\n", i, i%3)
	}
	stdout, stderr, _ := run(t, "fit", writeTable(t, text))
	if !strings.Contains(stdout, "Rows: 40. Clients: 2.") || !strings.Contains(stderr, "left out: 20") || !strings.Contains(stderr, `such as "network=4g" and "network=lan"`) {
		t.Errorf("%s%s", stdout, stderr)
	}
}
