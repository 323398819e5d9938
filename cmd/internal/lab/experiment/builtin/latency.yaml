version: 1
question: From 0 to 800 ms of round trip, where does each method win?
duration: 30s
repeats: 5
methods: [all]
settings:
  players: 3
  shooting: false
matrix:
  # 31 ms is one tick each way.
  rtt: [0, 16ms, 31ms, 47ms, 100ms, 200ms, 400ms, 800ms]
  movement: [strafe, car, patrol, stop-go]
show: [mean, snaps_per_min]
