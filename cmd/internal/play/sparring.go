package play

import (
	"time"

	"github.com/disparity/disparity/cmd/internal/game/bot"
)

// A sparringPartner is a bot that takes one shot in four, which leaves a person time to look.
type sparringPartner struct {
	*bot.Bot
	chances int
}

func (s *sparringPartner) Trigger(t time.Duration) bool {
	if !s.Bot.Trigger(t) {
		return false
	}
	s.chances++
	return s.chances%4 == 0
}
