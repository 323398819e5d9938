version: 1
question: From 2 to 64 players, with and without a rate limit, does error grow with their number, and how?
duration: 20s
repeats: 5
methods: [buffered, reckon, reconcile]
settings:
  observers: 2
  shooting: false
  rtt: 60ms
  jitter: 3ms
matrix:
  players: [2, 4, 8, 16, 24, 32, 48, 64]
  limit:
    none: {}
    128kbit: {down-rate: 128kbit}
  movement: [strafe, car]
show: [mean, corrections_per_min, down_bytes_per_s]
