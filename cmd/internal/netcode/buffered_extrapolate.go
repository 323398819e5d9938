package netcode

var bufferedExtrapolateMethod = Method{
	Name:        "buffered-extrapolate",
	Summary:     "buffered, carrying on at the last velocity when the buffer runs dry",
	Derivatives: 1,
	Params:      []Param{bufferParam, overrunParam("250ms", "50ms", "250ms")},
	remote:      func(s Spec) Remote { return newBuffered(s, straight) },
}
