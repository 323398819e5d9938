# What our netcode may cost on the networks that we support.
version: 1
unit: m
clients: [alice, bob]
min_clients: 2
min_duration: 8s
min_coverage: 95%
limits:
  - max:
      p95: 2.5
      snaps: 6
  - method: [lerp, "buffered*"]
    view: remote
    labels:
      network: wifi
    max:
      mean: 1.25
      lag: 250ms
      freezes: 2%
  - client: alice
    view: own
    max:
      p99: 0.75
