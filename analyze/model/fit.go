package model

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Fit is one linear mixed model, fitted by REML. Its standard errors and p
// values take the rows as independent, which consecutive frames are not: they
// are what lme4 would print, while conclusions belong to a Result's verdicts.
// Intervals are 95%, as low and high.
type Fit struct {
	Formula string `json:"formula"`
	Rows    int    `json:"rows"`
	Clients int    `json:"clients"`
	// Methods starts with the baseline.
	Methods []string `json:"methods"`
	// REMLCriterion and MLDeviance are −2 log likelihood at the two optima.
	REMLCriterion float64 `json:"reml_criterion"`
	MLDeviance    float64 `json:"ml_deviance"`
	// Theta is the client sd over the residual sd; under 1e-4 the fit is Singular.
	Theta    float64 `json:"theta"`
	Singular bool    `json:"singular"`
	// Client is nil where the formula has no client term.
	Client   *Component `json:"client"`
	Residual Component  `json:"residual"`
	// Fixed holds "intercept", "velocity", "acceleration", the methods and
	// "velocity:METHOD" in that order, as far as the formula has them.
	Fixed []Coefficient `json:"fixed"`
	// BLUPs are the clients' predicted intercepts, relative to the fixed one.
	BLUPs map[string]float64 `json:"blups"`
	R2    R2                 `json:"r2"`
	// Shapes has the key "all" and one for each method. A method that is itself
	// called all has the key "method all".
	Shapes map[string]Shapes `json:"shapes"`
}

// Component is one source of variance.
type Component struct {
	Variance    float64    `json:"variance"`
	SD          float64    `json:"sd"`
	SDProfileCI [2]float64 `json:"sd_profile_ci"`
}

// Coefficient is one fixed effect. DF is Satterthwaite's, and P is two-sided.
type Coefficient struct {
	Term      string     `json:"term"`
	Estimate  float64    `json:"estimate"`
	SE        float64    `json:"se"`
	T         float64    `json:"t"`
	DF        float64    `json:"df"`
	P         float64    `json:"p"`
	WaldCI    [2]float64 `json:"wald_ci"`
	ProfileCI [2]float64 `json:"profile_ci"`
}

// R2 holds Nakagawa's two shares of variance, and the least-squares R² of each
// predictor alone, which is nil if the predictor is constant.
type R2 struct {
	Marginal     float64  `json:"marginal"`
	Conditional  float64  `json:"conditional"`
	Velocity     *float64 `json:"velocity"`
	Method       *float64 `json:"method"`
	Acceleration *float64 `json:"acceleration"`
}

const (
	normal975     = 1.959963984540054
	singularTheta = 1e-4
	// exactShare is the share of variance under which a residual is only rounding.
	exactShare = 1e-12
)

var errExact = errors.New("it explains every disparity exactly, which leaves no noise to estimate")

// fit fits one design. An error says why the data cannot support it.
func (d *data) fit(g design) (*Fit, error) {
	if d.all.n < float64(g.fixed()+2) {
		return nil, fmt.Errorf("it needs at least %d rows, and has %.0f", g.fixed()+2, d.all.n)
	}
	if !disparityVaries(&d.all, d.origin) {
		return nil, errors.New("disparity is the same in every row")
	}
	l := newLikelihood(g, d.byClient)
	grid := l.scan()
	t, reml := l.optimum(grid, func(c criteria) float64 { return c.reml })
	best, ml := l.optimum(grid, func(c criteria) float64 { return c.ml })
	ratio := l.ratio(t)
	squares := l.at(ratio).squares
	if max(t, best) > scanEnd-scanStep || squares <= exactShare*d.all.yy {
		return nil, errExact
	}
	variance := squares / (l.rows - float64(g.fixed()))
	f := &Fit{
		Formula: g.formula(), Rows: int(d.all.n), Clients: len(d.clients), Methods: d.methods,
		REMLCriterion: reml, MLDeviance: ml, Theta: math.Sqrt(ratio),
		Residual: Component{Variance: variance, SD: math.Sqrt(variance)},
		BLUPs:    map[string]float64{},
	}
	terms, beta := g.terms(d), l.factored.coefficients()
	f.Fixed = l.coefficients(terms, beta, ratio, variance)
	explained := l.fittedVariance(beta)
	total := explained + (ratio+1)*variance
	f.R2 = R2{Marginal: explained / total, Conditional: (explained + ratio*variance) / total}

	p := newProfile(l, grid, best, ml+chiSquared95, terms)
	f.Residual.SDProfileCI = p.residualSD()
	for i, term := range terms {
		ends := p.coefficient(i)
		f.Fixed[i].ProfileCI = [2]float64{term.offset + ends[0], term.offset + ends[1]}
	}
	if g.random {
		f.Singular = f.Theta < singularTheta
		f.Client = &Component{ratio * variance, math.Sqrt(ratio * variance), p.clientSD()}
		for i, c := range l.clients {
			f.BLUPs[d.clients[i]] = 0
			if ratio > 0 {
				f.BLUPs[d.clients[i]] = ratio * c.weight(ratio) * c.residual(beta)
			}
		}
	}
	if !f.isFinite() {
		return nil, errors.New("its predictors are too nearly collinear to tell apart")
	}
	return f, nil
}

func (f *Fit) isFinite() bool {
	sum := f.REMLCriterion + f.MLDeviance + f.R2.Conditional + f.Residual.SDProfileCI[0] + f.Residual.SDProfileCI[1]
	if f.Client != nil {
		sum += f.Client.SDProfileCI[0] + f.Client.SDProfileCI[1]
	}
	for _, c := range f.Fixed {
		sum += c.T + c.DF + c.P + c.ProfileCI[0] + c.ProfileCI[1]
	}
	return finite(sum) != nil
}

func (c clientMean) residual(beta []float64) float64 {
	return c.mean[len(beta)] - dot(beta, c.mean)
}

// fittedVariance is the sample variance of the fixed part over the rows.
func (l *likelihood) fittedVariance(beta []float64) float64 {
	var between moments
	for _, c := range l.clients {
		between.merge(&moments{n: c.n, mean: point{y: dot(beta, c.mean)}}, 1)
	}
	return max(0, l.within.quadratic(beta)+between.yy) / (l.rows - 1)
}

// coefficients needs the factor at ratio.
func (l *likelihood) coefficients(terms []term, beta []float64, ratio, variance float64) []Coefficient {
	freedom := l.satterthwaite(beta, ratio, variance)
	list := make([]Coefficient, len(terms))
	var whitened []float64
	for i, term := range terms {
		whitened = l.whiten(whitened, term.weights)
		estimate := term.offset + l.estimate(whitened)
		se := math.Sqrt(variance * dot(whitened, whitened))
		t, df := estimate/se, freedom(whitened)
		list[i] = Coefficient{
			Term: term.name, Estimate: estimate, SE: se, T: t, DF: df, P: twoSidedP(t, df),
			WaldCI: [2]float64{estimate - normal975*se, estimate + normal975*se},
		}
	}
	return list
}

// satterthwaite returns the degrees of freedom of a whitened term: 2V²/Var(V)
// for its variance V, by the delta method on the Hessian of the REML criterion
// in the ratio and the residual variance s.
func (l *likelihood) satterthwaite(beta []float64, ratio, s float64) func(whitened []float64) float64 {
	p := l.fixed()
	free := l.rows - float64(p)
	if ratio == 0 {
		return func([]float64) float64 { return free }
	}
	b, u := newTriangle(p), make([]float64, p) // Σ w² x̄x̄ᵀ and Σ w² r x̄, whitened
	var byRatio, mixed float64
	var x []float64
	for _, c := range l.clients {
		w, r := c.weight(ratio), c.residual(beta)
		x = l.whiten(x, c.mean)
		b.addOuter(x, w*w)
		for i := range u {
			u[i] += w * w * r * x[i]
		}
		byRatio += w * w * (2*w*(dot(x, x)+r*r/s) - 1)
		mixed += w * w * r * r / s
	}
	byRatio -= 2 * dot(u, u) / s
	for i := range p {
		row := b.row(i)
		byRatio -= 2*dot(row, row) - row[i]*row[i]
	}
	// s is measured in units of itself here, which cancels it from the gradient.
	determinant := byRatio*free - mixed*mixed
	return func(h []float64) float64 {
		alongRatio, v := b.quadratic(h), dot(h, h)
		spread := (free*alongRatio*alongRatio - 2*mixed*alongRatio*v + byRatio*v*v) / determinant
		return v * v / spread
	}
}

// describe adds the figures that do not depend on the formula.
func (d *data) describe(fits []Fit) {
	shapes := map[string]Shapes{"all": shapesOf(slices.Concat(d.shapes...), &d.all, d.origin)}
	for m, name := range d.methods {
		if name == "all" {
			name = "method all"
		}
		shapes[name] = shapesOf(d.shapes[m], &d.byMethod[m], d.origin)
	}
	for i := range fits {
		f := &fits[i]
		f.Shapes = shapes
		f.R2.Velocity = shapes["all"].Linear
		f.R2.Acceleration = lineR2(d.all.aa, d.all.ay, d.origin.a+d.all.mean.a, &d.all, d.origin)
		if len(d.methods) > 1 {
			f.R2.Method = finite(max(0, 1-d.withinMethods().yy/d.all.yy))
		}
	}
}
