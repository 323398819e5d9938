version: 1
question: With and without rewind, how often do shooter and server agree, and how far behind cover is a victim hit?
duration: 120s
repeats: 6
methods: [buffered]
settings:
  players: 6
  observers: 6
  aim: buffered
  frame-rate: 30
  jitter: 3ms
matrix:
  rtt: [20ms, 100ms, 200ms, 400ms, 800ms]
  rewind: [true, false]
  movement: [strafe, car]
show: [hit_agreement, hits_confirmed, behind_cover_share, behind_cover_m, behind_cover_ms]
