# Which conclusions depend on the settings that the paper leaves open?
# The first two entries are the default variant, and share their runs with the paper.
name: sensitivity

algorithms:
  - eldr-saho
  - saho
  - {method: eldr-saho, label: eldr-saho-member-draw, settings: {tlbo_draw: member}}
  - {method: saho, label: saho-member-draw, settings: {tlbo_draw: member}}
  - {method: eldr-saho, label: eldr-saho-swapped-rates, settings: {F: 0.5, Cr: 0.9}}
  - {method: saho, label: saho-swapped-rates, settings: {F: 0.5, Cr: 0.9}}
  - {method: eldr-saho, label: eldr-saho-5d-neighbours, settings: {neighbours_per_dim: 5}}
  - {method: saho, label: saho-5d-neighbours, settings: {neighbours_per_dim: 5}}
  - {method: eldr-saho, label: eldr-saho-large-c, settings: {gaussian_C: 32}}
problems: [ellipsoid, rosenbrock, ackley, rastrigin]
dims: [30, 100]
runs: 5

analyses: [sensitivity]
