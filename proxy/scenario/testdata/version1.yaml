version: 1
seed: 7

routes:
  - listen: 127.0.0.1:7778
    target: 127.0.0.1:7777
  - listen: "[::1]:7788"
    target: localhost:7787

link:
  delay: 10ms
  loss: 1%

timeline:
  - at: 30s
    link: {offline: true}
  - at: 33s
    link: {offline: false}
    rebind: true

clients:
  - name: alice
    match: {address: "10.0.0.5:4000"}
    link: satellite
  - name: office
    match: {subnet: 10.0.0.0/24}
    link:
      up-loss: 5%
      down-trace: cell.trace
    timeline: []
  - name: voice
    match: {listen: 7788, order: 2}
    timeline:
      loop: 1m
      start: client
      steps:
        - at: 10s
          ramp: 20s
          link: {rtt: 300ms}
