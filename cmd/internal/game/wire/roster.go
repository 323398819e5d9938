package wire

import "github.com/disparity/disparity/cmd/internal/game/world"

const (
	// RosterPages is how many datagrams the names of a full match take.
	RosterPages = 2
	// PageSlots is the number of slots on a page.
	PageSlots = world.MaxPlayers / RosterPages
)

// Slot returns the seat that a player's id names. The id's high bits count the
// seat's occupants, so that a newcomer's state is not taken for the last one's.
func Slot(id uint8) int { return int(id % world.MaxPlayers) }

// NextID returns the id of the next occupant of a seat. It is never world.Nobody.
func NextID(id uint8) uint8 { return (id + world.MaxPlayers) % (3 * world.MaxPlayers) }

// A Roster names the players in one page's slots. It is repeated until an Input acknowledges its version.
type Roster struct {
	Page    uint8
	Version uint16
	Players []Player
}

// A Player is an entry of a Roster.
type Player struct {
	ID   uint8
	Name string
}

func (*Roster) kind() Kind { return KindRoster }

func (m *Roster) code(c *Codec) {
	number(c, &m.Page, 1)
	number(c, &m.Version, 2)
	c.require(m.Page < RosterPages)
	count(c, &m.Players, PageSlots)
	for i := range m.Players {
		p := &m.Players[i]
		number(c, &p.ID, 1)
		c.text(&p.Name, MaxName)
		c.require(p.ID != world.Nobody && Slot(p.ID)/PageSlots == int(m.Page) && CheckName(p.Name, MaxName) == nil)
	}
}
