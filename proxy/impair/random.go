package impair

// A stream is a sequence of random numbers that can be read at any position.
// Each impairment has its own, indexed by packet or by period, so that no
// decision depends on how many others were made before it.
type stream uint64

// What a stream is for. The values fix every seeded run: add only at the end.
const (
	forLoss = iota + 1
	forLossState
	forJitter
	forDuplicate
	forCopyJitter
	forCorrupt
	forCorruptBit
	forReorder
	forSpellLoss
	forStall
	forSpell
	forOutage
	forUp
	forDown
)

func newStream(seed uint64, client string) stream {
	s := stream(0).sub(seed)
	for i := range len(client) {
		s = s.sub(uint64(client[i]))
	}
	return s.sub(uint64(len(client)))
}

// sub derives an unrelated stream.
func (s stream) sub(purpose uint64) stream { return stream(s.bits(^purpose)) }

// bits returns output n of the SplitMix64 generator (Steele, Lea and Flood, 2014).
func (s stream) bits(n uint64) uint64 {
	z := uint64(s) + (n+1)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// uniform returns number n, strictly between 0 and 1.
func (s stream) uniform(n uint64) float64 {
	return (float64(s.bits(n)>>12) + 0.5) / (1 << 52)
}
