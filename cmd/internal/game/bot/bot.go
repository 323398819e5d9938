// Package bot plays the reference game.
//
// A bot's choices are rolled from its seed, its name and the server's time,
// never from what came before. So it turns at the same ticks whatever the
// network does, and runs under different settings meet much the same movement.
package bot

import (
	"math"
	"time"

	"github.com/disparity/disparity/cmd/internal/game/world"
)

// A Movement is a style of moving.
type Movement string

// The styles of moving.
const (
	Strafe Movement = "strafe"  // a shooter's sudden turns
	Car    Movement = "car"     // wide curves and gradual changes of speed
	Patrol Movement = "patrol"  // a path, at a steady speed
	StopGo Movement = "stop-go" // straight dashes between standstills
	Idle   Movement = "idle"
	Mixed  Movement = "mixed" // one of the first four, by the bot's name and seed
)

// Movements returns every style.
func Movements() []Movement { return []Movement{Strafe, Car, Patrol, StopGo, Idle, Mixed} }

// A Bot decides one player's commands and shots.
type Bot struct {
	dice     world.Dice
	movement Movement

	spell    int64 // the stretch of time for which command was chosen
	life     uint8
	command  world.Command
	lastShot int64 // likewise
}

// New returns a bot.
func New(movement Movement, seed uint64, name string) *Bot {
	b := &Bot{dice: world.NewDice(seed, name), movement: movement, spell: math.MinInt64, lastShot: math.MinInt64}
	if movement == Mixed {
		b.movement = Movements()[int(4*b.dice.Roll("movement", 0))]
	}
	return b
}

// Steer returns the command for the tick at server time t.
func (b *Bot) Steer(t time.Duration, self world.Body) world.Command {
	switch b.movement {
	case Strafe:
		b.every(500*time.Millisecond, t, self, b.strafe)
	case Car:
		b.every(200*time.Millisecond, t, self, b.drive)
	case StopGo:
		b.every(time.Second, t, self, b.stopGo)
	case Patrol:
		b.command = world.Command{Mode: world.Follow, X: int8(b.between("route", 0, 0, world.Routes)), Y: int8(b.between("pace", 0, 30, 51))}
	}
	return b.command
}

// every chooses a new command at the start of each spell, and holds it as a person holds a key.
func (b *Bot) every(mean, t time.Duration, self world.Body, choose func(time.Duration, world.Body) world.Command) {
	if spell := b.spellAt("turn", mean, t); spell != b.spell || self.Life != b.life {
		b.spell, b.life = spell, self.Life
		b.command = choose(t, self)
	}
}

// spellAt cuts time into spells of 0.3 to 1.7 times the mean, and numbers the one that holds t.
func (b *Bot) spellAt(purpose string, mean, t time.Duration) int64 {
	whole, part := math.Modf(float64(t)/float64(mean) + b.dice.Roll(purpose, -1))
	n := int64(whole)
	if part < 0.7*b.dice.Roll(purpose, n) {
		return n
	}
	return n + 1
}

func (b *Bot) between(purpose string, n int64, least, most float64) float64 {
	return least + (most-least)*b.dice.Roll(purpose, n)
}
