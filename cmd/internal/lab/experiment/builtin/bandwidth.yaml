version: 1
question: What do snapshot rate, update policy and threshold cost in bytes, and buy in error?
duration: 30s
repeats: 5
methods: [buffered, reckon]
settings:
  players: 8
  observers: 3
  shooting: false
  send: velocity
  rtt: 60ms
  jitter: 3ms
  loss: 1%
matrix:
  policy:
    64Hz: {snapshot-rate: 64}
    21Hz: {}
    11Hz: {snapshot-rate: 11}
    5Hz: {snapshot-rate: 5}
    velocity: {update: velocity}
    off-5cm: {update: threshold, threshold: 0.05}
    off-25cm: {update: threshold, threshold: 0.25}
    off-1m: {update: threshold, threshold: 1}
    distance: {update: distance, threshold: 0.1}
  movement: [strafe, car, stop-go]
show: [down_bytes_per_s, mean, mean against down_bytes_per_s]
