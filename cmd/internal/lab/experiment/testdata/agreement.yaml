version: 1
question: Do the virtual clock and real sockets give the same figures?
duration: 15s
repeats: 3
methods: [newest, lerp, buffered, reckon, kalman-scalar, kalman, wait, reconcile]
settings:
  shooting: false
matrix:
  network: [fibre, transatlantic, wifi-bad]
show: [mean]
