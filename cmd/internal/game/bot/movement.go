package bot

import (
	"math"
	"time"

	"github.com/disparity/disparity/cmd/internal/game/world"
)

// goal returns the place among the cover that a walker is making for.
func (b *Bot) goal(t time.Duration) world.Vec {
	const reach = 13
	n := b.spellAt("goal", 8*time.Second, t)
	return world.Vec{X: b.between("goal x", n, -reach, reach), Y: b.between("goal y", n, -reach, reach)}
}

// strafe dodges from side to side on eight keys, and gains on its goal meanwhile.
func (b *Bot) strafe(t time.Duration, self world.Body) world.Command {
	side := float64(1 - 2*(b.spell&1))
	if b.dice.Roll("feint", b.spell) < 0.25 {
		side = -side
	}
	const eighth = math.Pi / 4
	ahead := math.Round(world.Angle(b.goal(t).Sub(self.Position)) / eighth)
	swerve := math.Floor(b.between("swerve", b.spell, 1, 3)) // diagonally, or straight across

	pace := 1.0
	switch roll := b.dice.Roll("pace", b.spell); {
	case roll < 0.1:
		pace = 0 // stands to aim
	case roll < 0.25:
		pace = 0.5 // holds the walk key
	}
	return world.Stick(world.Direction((ahead+side*swerve)*eighth), pace)
}

// stopGo stands for a spell and dashes for the next, each time at another speed.
func (b *Bot) stopGo(t time.Duration, self world.Body) world.Command {
	if b.spell&1 == 0 {
		return world.Command{}
	}
	angle := world.Angle(b.goal(t).Sub(self.Position)) + b.between("swerve", b.spell, -1, 1)
	return world.Stick(world.Direction(angle), b.between("pace", b.spell, 0.3, 1))
}

// drive laps the open ring, changing lane and speed, by steering at a point ahead.
func (b *Bot) drive(t time.Duration, self world.Body) world.Command {
	const (
		lookAhead = 0.45 // radians around the ring
		response  = 2.0  // radians a second of turn, for each radian off course
	)
	lane := b.between("lane", b.spellAt("lane change", 3*time.Second, t), 16, 21.5)
	pace := b.between("pace", b.spellAt("pace change", 3*time.Second, t), 0.4, 1)
	aim := world.Direction(world.Angle(self.Position) + lookAhead).Scale(lane)
	off := math.Remainder(world.Angle(aim.Sub(self.Position))-self.Heading, 2*math.Pi)
	lock := max(-1, min(1, off*response/world.CarTurn))
	return world.Command{Mode: world.Drive, X: int8(lock * world.Full), Y: int8(pace * world.Full)}
}
