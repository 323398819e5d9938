package analyze

import (
	"context"
	"math"
	"sync"

	"github.com/disparity/disparity/analyze/internal/incident"
	"github.com/disparity/disparity/analyze/internal/parallel"
	"github.com/disparity/disparity/analyze/internal/session"
	"github.com/disparity/disparity/analyze/internal/track"
	"github.com/disparity/disparity/analyze/model"
)

// jobSamples is about how many samples one job measures. It does not depend on
// the number of workers, so neither does the order in which sums are added.
const jobSamples = 150_000

// A client is one whose tracks are measured.
type client struct {
	*session.Member
	labels            map[string]string
	groups            []*group
	entities, methods *filter
	pool              string

	frameTime       float64 // mean, in seconds; NaN if unknown
	samples, logged int
}

// weight is what each of the client's samples counts for among other clients'.
func (c *client) weight() float64 {
	if math.IsNaN(c.frameTime) {
		return 1.0 / 60
	}
	return c.frameTime
}

// A group is one client's tracks of one view and method.
type group struct {
	*client
	view   View
	method string
	tracks []*shownTrack

	findings
	samples, logged int
}

// A shownTrack is a track and what it gave.
type shownTrack struct {
	track.Source
	track.Reading
}

// findings are the sums of some tracks of one group.
type findings struct {
	tally    track.Tally
	table    model.Table
	episodes []episode
}

// A job is some tracks of one group.
type job struct {
	group  *group
	tracks []*shownTrack
	size   int
	findings
}

// A merger adds finished jobs to their groups in the jobs' own order, and as
// early as it can, so that their memory is used again.
type merger struct {
	mu   sync.Mutex
	jobs []*job
	done []bool
	next int
}

func (m *merger) add(finished int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for m.done[finished] = true; m.next < len(m.jobs) && m.done[m.next]; m.next++ {
		j := m.jobs[m.next]
		if g := j.group; j.tracks[0] == g.tracks[0] {
			g.findings = j.findings
		} else {
			g.tally.Merge(&j.tally)
			g.table.Merge(&j.table)
			g.episodes = append(g.episodes, j.episodes...)
		}
		j.findings = findings{}
	}
}

func (a *analysis) planJobs() (jobs []*job, size int64) {
	for _, g := range a.groups {
		var j *job
		for _, t := range g.tracks {
			if j == nil || j.size >= jobSamples {
				j = &job{group: g}
				jobs = append(jobs, j)
			}
			j.tracks, j.size = append(j.tracks, t), j.size+t.Track.Len()
			size += int64(t.Track.Len())
		}
	}
	return jobs, size
}

func (a *analysis) measure(ctx context.Context) error {
	settings := track.Settings{Spikes: !a.SkipEpisodes, Marks: a.Blocks}
	if !a.SkipBreakdowns {
		a.speedScale, a.accelScale = a.scales()
		settings.SpeedScale, settings.AccelScale = a.speedScale, a.accelScale
	}
	histories := map[*session.Session]*incident.History{}
	for _, s := range a.sessions {
		if settings.Spikes {
			histories[s] = incident.Find(s)
		}
	}
	jobs, size := a.planJobs()
	finished := merger{jobs: jobs, done: make([]bool, len(jobs))}
	a.progress.begin("measuring", size, 0.85)
	err := parallel.Each(ctx, a.Workers, len(jobs), func(meter *track.Meter, i int) error {
		j := jobs[i]
		for _, t := range j.tracks {
			t.Reading = meter.Measure(&t.Source, settings, &j.tally)
			if !a.SkipModels && !j.group.Hosts() && len(t.Disparities) > 0 {
				series := j.table.Series(j.group.modelTrack(t))
				for n, d := range t.Disparities {
					series.Add(meter.Times[n], d, meter.Speeds[n], meter.Accels[n])
				}
			}
			j.blame(histories[j.group.Session], t, a.MaxEpisodes)
		}
		a.progress.advance(int64(j.size))
		finished.add(i)
		return nil
	})
	if err != nil {
		return err
	}
	for _, c := range a.clients {
		c.sumUp()
	}
	return nil
}

func (c *client) sumUp() {
	steps, stepTime := 0, 0.0
	for _, g := range c.groups {
		g.tally.Sort()
		for _, t := range g.tracks {
			g.samples, g.logged = g.samples+len(t.Disparities), g.logged+t.Logged
			steps, stepTime = steps+t.Steps, stepTime+t.StepTime
		}
		c.samples, c.logged = c.samples+g.samples, c.logged+g.logged
	}
	// Rounding gives clients of one frame rate one weight.
	c.frameTime = max(math.Round(stepTime/float64(steps)*1e6), 1) / 1e6
}
