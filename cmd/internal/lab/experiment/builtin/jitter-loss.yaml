version: 1
question: What do jitter, bursts of loss and stalls do to error and to smoothness?
duration: 60s
repeats: 6
methods: [lerp, buffered, buffered-extrapolate, adaptive-buffer, "reckon:correct=velocity-blend", kalman, auto, reconcile]
settings:
  players: 3
  shooting: false
  rtt: 100ms
matrix:
  trouble:
    none: {}
    jitter-10: {jitter: 10ms}
    jitter-40: {jitter: 40ms}
    loss-5: {loss: 5%}
    bursts-5: {loss: 5%, loss-burst: 5}
    stalls: {stall: 250ms, stall-every: 5s}
  movement: [strafe, car]
show: [mean, p99, snaps_per_min, freeze_share]
