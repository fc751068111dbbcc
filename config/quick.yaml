# Every table and figure from real runs, small enough for a few minutes on two cores.
name: quick

algorithms:
  - eldr-saho
  - saho
  - gors-sslpso
  - fsapso
  - shpso
  - ca-llso
problems:
  - ellipsoid
  - rosenbrock
  - ackley
  - griewank
  - rastrigin
  - cec2005-f10
  - cec2005-f16
  - cec2005-f19
dims: [10, 20]
runs: 6
pack: true

analyses: [ecdf, data_profile, boxplots, convergence, targets, iohprofiler]

accuracy:
  dims: [10, 20]
  repeats: 3
  hidden_per_dim: [1, 2, 4, 7, 10]
  log2_C: [-5, -4, -3, 0, 5]
  timing_repeats: 2
  chosen:
    sigmoid: {hidden_per_dim: 10, log2_C: -4}
    gaussian: {hidden_per_dim: 10, log2_C: -3}
    multiquadric: {hidden_per_dim: 2, log2_C: -5}
