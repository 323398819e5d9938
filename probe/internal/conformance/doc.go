// Package conformance holds the tests that every probe must pass, in any language.
//
// Each probe has a driver in testdata that plays a script: one command a line, with
// tabs between the fields. Numbers are integers, so that a driver reads them alike in
// any locale; positions and view ticks count 64ths, which every float type holds exactly.
//
//	start PATH HOST PORT BUFFER   open the log, or print why not and exit with status 3
//	await N                       wait for N exchanges with the time source
//	origin UNIX_US                count the frames' times from this time of day
//	frame US TICK                 stamp what follows
//	position ID X Y Z OWN METHOD VIEW_TICK   VIEW_TICK may be empty
//	broken ID                     a position of NaN, infinity and minus infinity
//	spawn ID, despawn ID, teleport ID, input ID ACTION, snapshot TICK, epoch, marker TEXT
//	sleep MS
//	crash                         end the process without closing the probe
//
// A driver first prints -1.5 as its locale spells it, and at the end "dropped N" and
// "complete" or "incomplete".
package conformance
