package netcode

import "slices"

// A Kind says which entities a method places.
type Kind string

// The kinds of method.
const (
	KindRemote Kind = "remote"
	KindOwn    Kind = "own"
)

// A Method describes one way to place an entity.
type Method struct {
	Name    string
	Summary string
	Params  []Param

	// Derivatives is how much of a State a remote method needs sent, at its defaults:
	// 0 the position, 1 the velocity too, 2 the acceleration too.
	Derivatives int

	// Exactly one of these is set.
	remote func(Spec) Remote
	own    func(Spec, Physics) Own
}

// Kind says whether the method places remote entities or the player's own.
func (m *Method) Kind() Kind {
	if m.own != nil {
		return KindOwn
	}
	return KindRemote
}

var registry = []*Method{
	&newestMethod,
	&lerpMethod,
	&bufferedMethod,
	&hermiteMethod,
	&bufferedExtrapolateMethod,
	&adaptiveBufferMethod,
	&reckonMethod,
	&reckonAccelMethod,
	&reckonHistoryMethod,
	&kalmanScalarMethod,
	&kalmanMethod,
	&contractMethod,
	&autoMethod,
	&waitMethod,
	&predictMethod,
	&reconcileMethod,
}

// Methods returns every method, remote ones first. The caller must not change them.
func Methods() []*Method { return slices.Clone(registry) }
