package command

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

const (
	barWidth    = 30
	redrawEvery = 100 * time.Millisecond
	// Work that is over sooner shows no bar at all.
	barAppearsAfter = 300 * time.Millisecond
)

// IsTerminal reports whether a person is watching w.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// A Progress draws a bar on a terminal, and nothing anywhere else. It is safe for concurrent use.
type Progress struct {
	out   io.Writer // nil if nobody is watching
	label string

	mu       sync.Mutex
	nextDraw time.Time
	drawn    int // characters on the line
}

// NewProgress returns a bar for stderr, with label before it.
func NewProgress(stderr io.Writer, label string) *Progress {
	p := &Progress{label: label, nextDraw: time.Now().Add(barAppearsAfter)}
	if IsTerminal(stderr) {
		p.out = stderr
	}
	return p
}

// Update shows that the share done, from 0 to 1, of the work is over.
func (p *Progress) Update(done float64) {
	if p.out == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if now.Before(p.nextDraw) || !(done >= 0) {
		return
	}
	p.nextDraw = now.Add(redrawEvery)
	done = min(done, 1)
	filled := int(done * barWidth)
	line := fmt.Sprintf("%s [%s%s] %3.0f%%", p.label, strings.Repeat("#", filled), strings.Repeat("-", barWidth-filled), done*100)
	p.drawn = len(line)
	fmt.Fprint(p.out, "\r", line)
}

// Clear takes the bar off the screen. Call it before printing anything else.
func (p *Progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.drawn > 0 {
		fmt.Fprint(p.out, "\r", strings.Repeat(" ", p.drawn), "\r")
		p.drawn = 0
	}
}
