package model_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/disparity/disparity/analyze/model"
)

// sameJSON compares two decoded JSON values, allowing for rounding in a search.
func sameJSON(t *testing.T, path string, got, want any) {
	t.Helper()
	switch want := want.(type) {
	case map[string]any:
		for key := range want {
			sameJSON(t, path+"."+key, got.(map[string]any)[key], want[key])
		}
	case []any:
		for i := range want {
			sameJSON(t, fmt.Sprint(path, "[", i, "]"), got.([]any)[i], want[i])
		}
	case float64:
		near(t, path, got.(float64), want, 1e-3*math.Abs(want)+1e-9)
	default:
		if got != want {
			t.Errorf("%s = %v, want %v", path, got, want)
		}
	}
}

func decoded(t *testing.T, result *model.Result) (value any) {
	t.Helper()
	text, _ := json.Marshal(result)
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestOrderAndMergingDoNotMatter(t *testing.T) {
	g := smallGame()
	g.runs, g.entities, g.offsets = 2, 2, []float64{0, 0.2, -0.1}
	rows := g.rows(3)
	want := analyze(t, tableOf(rows), model.Options{})

	rand.New(rand.NewPCG(1, 1)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	merged := func() *model.Result {
		table := tableOf(rows[:10])
		part := tableOf(rows[10:5000])
		part.Merge(tableOf(rows[5000:]))
		table.Merge(part)
		table.Merge(&model.Table{})
		return analyze(t, table, model.Options{})
	}
	sameJSON(t, "result", decoded(t, merged()), decoded(t, want))
	if first := merged(); !reflect.DeepEqual(first, merged()) {
		t.Error("the same merges gave different results")
	}
}

func TestShapesMatchPlainRegressionInAnyUnit(t *testing.T) {
	for _, unit := range []float64{0.001, 1, 100, 1e5} {
		rows := smallGame().rows(5)
		var y, square, log, growth []float64
		var fastest float64
		for i := range rows {
			rows[i].velocity *= unit
			fastest = max(fastest, rows[i].velocity)
		}
		for _, r := range rows {
			y, square = append(y, r.disparity), append(square, r.velocity*r.velocity)
			log, growth = append(log, math.Log1p(r.velocity)), append(growth, math.Exp(r.velocity-fastest))
		}
		got := analyze(t, tableOf(rows), model.Options{}).Fits[0].Shapes["all"]
		r2 := func(x []float64) float64 { return math.Pow(stat.Correlation(x, y, nil), 2) }
		near(t, fmt.Sprint("quadratic at ", unit), *got.Quadratic, r2(square), 1e-9)
		near(t, fmt.Sprint("log at ", unit), *got.Log, r2(log), 1e-9)
		near(t, fmt.Sprint("exponential at ", unit), *got.Exponential, r2(growth), 1e-9)
	}
}

func TestAFastClientDoesNotOutvoteASlowOne(t *testing.T) {
	var table model.Table
	for client, c := range []struct{ rate, gain float64 }{{240, 0.1}, {30, 0.3}} {
		for method, level := range map[string]float64{"a": 1, "b": 1 - c.gain} {
			series := table.Series(model.Track{Client: fmt.Sprint(client), Method: method, Weight: 1 / c.rate})
			for i := range int(10 * c.rate) {
				series.Add(float64(i)/c.rate, level, 5, 0)
			}
		}
	}
	result := analyze(t, &table, model.Options{})
	near(t, "mean", result.Methods[0].Mean.Value, 0.8, 1e-9)
	near(t, "difference", result.Verdicts[0].Difference.Value, -0.2, 1e-9)
}

// With equal blocks on shared tracks, the jackknife is a t test on the blocks' differences.
func TestVerdictsAgreeWithATTestAndHolm(t *testing.T) {
	wobble := []float64{1, -1, 2, -2, 1, -1, 1, -2, 3, -1}
	var table model.Table
	for method, shift := range map[string]float64{"base": 0, "far": 3, "near": -1.4} {
		series := table.Series(model.Track{Method: method})
		for slot := range 30 { // so rough that there are ten blocks of three
			y := math.Sqrt(float64(slot)) - 50 // below zero, where there is no ratio to test instead
			if method != "base" {
				y += shift + wobble[slot/3] + []float64{9, -18, 9}[slot%3]
			}
			series.Add(float64(slot)/2, y, 1, 0)
		}
	}
	verdicts := analyze(t, &table, model.Options{Unit: "cm"}).Verdicts
	// In R: t.test(wobble - 1.4), and p.adjust with that of t.test(wobble + 3).
	near(t, "low", verdicts[0].Difference.CI[0], -2.53673787, 1e-6)
	near(t, "high", verdicts[0].Difference.CI[1], -0.06326213, 1e-6)
	near(t, "p of near", *verdicts[0].P, 0.04137174, 1e-6)
	near(t, "p of far", *verdicts[1].P, 0.00061121, 1e-6)
	if want := "`far` is 3.1 cm further than `base`, 95% interval 1.9 to 4.3"; verdicts[1].Text != want || verdicts[1].DF != 9 {
		t.Errorf("got %+v, want %q", verdicts[1], want)
	}
}

func TestTheTwoClosestMethodsAreCompared(t *testing.T) {
	g := smallGame()
	g.offsets = []float64{0, -0.4, -0.8}
	var pairs []string
	for _, v := range analyze(t, g.table(2), model.Options{}).Verdicts {
		pairs = append(pairs, fmt.Sprint(v.Method, " ", v.Outcome, " ", v.Against))
	}
	if want := []string{"m2 closer m0", "m2 closer m1", "m1 closer m0"}; !reflect.DeepEqual(pairs, want) {
		t.Errorf("got %q, want %q", pairs, want)
	}
}

func TestMeanOfRuns(t *testing.T) {
	mean, ok := model.MeanOfRuns([]float64{1, 2, math.NaN(), 3})
	near(t, "mean", mean.Value, 2, 1e-12)
	near(t, "high", mean.CI[1], 2+4.302652729749462/math.Sqrt(3), 1e-9)
	if one, _ := model.MeanOfRuns([]float64{4}); !ok || one.Value != 4 || one.CI != nil {
		t.Errorf("one run gives %+v", one)
	}
	if _, ok := model.MeanOfRuns(nil); ok {
		t.Error("no runs have a mean")
	}
}
