# Every key of version 1. This file must open in every later release: do not edit it.
version: 1
question: Does a sample of each kind of line still mean what it did?
duration: 2s
warmup: 1s
repeats: 2
methods:
  - lerp
  - "reckon:correct=linear"
  - buffered: {buffer: [50ms, 150ms]}
  - reconcile
model: by-view
baseline: lerp
settings:
  players: 3
  observers: 2
  movement: car
  jitter: 2ms
matrix:
  network: [lan, transatlantic]
  cast:
    even: {}
    uneven:
      links: [{loss: 5%}, cable]
      snapshot-rate: 32
show: [mean, down_bytes_per_s, mean against snaps_per_min, mean against down_bytes_per_s]
