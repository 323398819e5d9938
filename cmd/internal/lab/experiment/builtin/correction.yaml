version: 1
question: How do tolerance and convergence trade snaps against disagreement with the server?
duration: 60s
repeats: 8
methods:
  - reckon
  - reckon: {correct: [linear, hermite, bezier, velocity-blend], period: [100ms, 300ms]}
  - predict
  - reconcile: {tolerance: [0.01, 0.1, 0.5], period: [0, 100ms, 300ms]}
settings:
  players: 6
  observers: 2
  shooting: false
  rtt: 100ms
  jitter: 10ms
  loss: 3%
  loss-burst: 4
matrix:
  movement: [strafe, car]
show: [mean, snaps_per_min, snaps_per_min against mean, view_error, corrections_per_min]
