version: 1
question: >
  A study of three players on good links found that disparity grows linearly with
  speed and not with acceleration, that prediction lowers it, and that a scalar
  Kalman filter raises it. Does that hold?
duration: 60s
repeats: 10
methods: [lerp, kalman-scalar, reconcile]
model: pooled-views
baseline: lerp
settings:
  players: 3
  snapshot-rate: 64
  frame-rate: 64
matrix:
  movement: [strafe, car, stop-go, mixed]
  network: [lan, fibre]
show: [mean]
