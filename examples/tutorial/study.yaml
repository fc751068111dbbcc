name: matern

algorithms:
  - saho
  - method: saho
    label: SAHO-Matérn
    settings: {surrogate: matern.py}
    grid: {F: [0.5, 0.9]}
  - random
problems: [shifted]
dims: [4]
budget: 15d
runs: 8
pack: true

analyses: [ecdf, data_profile, boxplots, iohprofiler]

accuracy:
  surrogates: [rbf, matern.py]
  problems: [shifted]
  dims: [4]
  repeats: 5
