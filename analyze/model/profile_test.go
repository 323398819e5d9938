package model_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/disparity/disparity/analyze/model"
)

// With velocity's coefficient held at an end of its profile interval, the best
// deviance must be 3.84 worse, for any number of clients and any variance ratio.
func TestProfileIntervalsEndWhereTheDevianceSays(t *testing.T) {
	for seed := range uint64(120) {
		random := rand.New(rand.NewPCG(seed, 3))
		clients, spread := []int{2, 3, 8, 200}[seed%4], []float64{0, 0.1, 1, 30, 1000}[seed%5]
		var rows []row
		for client := range clients {
			level, pace := spread*random.NormFloat64(), 5*random.Float64()
			for i := range 3 + random.IntN(1+600/clients) {
				v := pace + random.Float64()
				rows = append(rows, row{model.Track{Client: fmt.Sprint(client), Method: fmt.Sprint(i % 2)}, 0, level + v + random.NormFloat64(), v, 0})
			}
		}
		fit := analyze(t, tableOf(rows), model.Options{}).Fits[0]
		for _, end := range fit.Fixed[1].ProfileCI {
			held := slices.Clone(rows)
			for i, r := range held {
				held[i].disparity, held[i].velocity = r.disparity-end*r.velocity, 0
			}
			rise := analyze(t, tableOf(held), model.Options{}).Fits[0].MLDeviance - fit.MLDeviance
			if math.Abs(rise-3.841458820694124) > 1e-5 {
				t.Errorf("seed %d, %d clients of sd %g: the deviance rises by %.7f", seed, clients, spread, rise)
			}
		}
	}
}
