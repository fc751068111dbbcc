# The smallest study that exercises every rule. Its numbers mean nothing.
name: smoke

algorithms:
  - eldr-saho
  - saho
  - gors-sslpso
  - fsapso
  - shpso
  - ca-llso
problems: [ellipsoid, cec2005-f10]
dims: [10]
runs: 2
analyses: [ecdf]

accuracy:
  problems: [ellipsoid, cec2005-f10]
  dims: [5]
  repeats: 2
  hidden_per_dim: [2, 10]
  log2_C: [-5, -4, -3]
  timing_repeats: 1
  chosen:
    sigmoid: {hidden_per_dim: 10, log2_C: -4}
    gaussian: {hidden_per_dim: 10, log2_C: -3}
    multiquadric: {hidden_per_dim: 2, log2_C: -5}
