version: 1
question: On unequal links, how far apart is the players' error, with and without lag equalisation?
duration: 30s
# Equalisation takes a few seconds to settle.
warmup: 5s
repeats: 8
methods: [buffered, reckon, wait, reconcile]
settings:
  players: 4
  shooting: false
  jitter: 2ms
matrix:
  links:
    equal: {links: [{rtt: 60ms}]}
    20-to-120ms: {links: [{rtt: 20ms}, {rtt: 50ms}, {rtt: 80ms}, {rtt: 120ms}]}
    one-at-250ms: {links: [{rtt: 20ms}, {rtt: 20ms}, {rtt: 20ms}, {rtt: 250ms}]}
  equalise: [false, true]
  movement: [strafe, car]
show: [spread, mean]
