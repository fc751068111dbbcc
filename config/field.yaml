# LARK against the optimisers that a user might pick instead. docs/field-study.md has the method.
name: field

algorithms:
  - lark
  - method: lark
    label: LARK (ranks only)
    ranks_only: true
    problems: [basins, constrained, mixed, sparse, "shifted-*", bbob, lennard-jones, radar]
    runs: 3
  - {method: lark, label: LARK (detects noise), detect_noise: true, problems: [noisy]}
  - method: cobyqa
    problems: [basins, noisy, constrained, sparse, "shifted-*", bbob, lennard-jones, radar]
  - {method: cobyla, problems: [constrained]}
  - method: l-bfgs-b
    problems: [basins, sparse, "shifted-*", bbob, lennard-jones, radar]
  - {method: cma-es, problems: [noisy, sparse, "shifted-*", bbob, lennard-jones, radar]}
  - {method: eldr-saho, problems: ["shifted-*", bbob, lennard-jones, radar], dims: [10]}
  - random
  # The costly methods run only some cases. Their labels keep a redraw the same without their libraries.
  - method: dycors
    label: DYCORS
    problems: [basins, bbob-f3, bbob-f15, bbob-f18, bbob-f21, bbob-f24, shifted-ackley, lennard-jones, radar]
  - {method: pybads, label: PyBADS, problems: [basins, noisy]}
  - {method: optuna-tpe, label: Optuna TPE, problems: [basins, noisy, mixed]}
  - method: py-bobyqa
    label: Py-BOBYQA
    problems: [noisy, sparse, shifted-ellipsoid, shifted-rosenbrock, bbob-f6, bbob-f9, bbob-f10, bbob-f12]
    dims: [2, 3, 4, 6, 8, 10, 12]
    runs: 5
  - {method: py-bobyqa, label: Py-BOBYQA (global), settings: {seek_global_minimum: true}, problems: [basins]}
  - {method: optuna-gp, label: Optuna GP, problems: [basins, mixed, noisy-muller-brown, noisy-hartmann-3, noisy-styblinski-tang, noisy-trid], runs: 3}

# Without a budget, a case has the paper's: 11d, and 1,000 at d = 100.
problems:
  - {name: basins, budget: 20 + 15d}
  - {name: noisy, budget: 30 + 10d}
  - {name: constrained, budget: 30 + 10d}
  - {name: mixed, budget: 30 + 10d}
  - {name: dixon-price, dims: [10], budget: 20d}
  - {name: brachistochrone, dims: [12], budget: 20d}
  - {name: powell-singular, dims: [12], budget: 20d}
  - {name: elastica, dims: [16], budget: 20d}
  - {name: broyden-tridiagonal, dims: [20], budget: 20d}
  - {name: catenoid, dims: [20], budget: 20d}
  - {name: torsion, dims: [25], budget: 20d}
  - {name: shifted-ellipsoid, dims: [10, 30]}
  - {name: shifted-rosenbrock, dims: [10, 30]}
  - {name: bbob-f6, dims: [10, 30]}
  - {name: bbob-f9, dims: [10, 30]}
  - {name: bbob-f10, dims: [10, 30]}
  - {name: bbob-f12, dims: [10, 30]}
  - {name: shifted-ellipsoid, dims: [100], runs: 3}
  - {name: shifted-rosenbrock, dims: [100], runs: 3}
  - {name: bbob-f6, dims: [100], runs: 3}
  - {name: bbob-f9, dims: [100], runs: 3}
  - {name: bbob-f12, dims: [100], runs: 3}
  - bbob-f3
  - bbob-f15
  - bbob-f18
  - bbob-f21
  - bbob-f24
  - shifted-ackley
  - {name: lennard-jones, dim_instead: {10: 12}}
  - radar
dims: [10]
runs: 10
start: shared

classes:
  Several basins: [basins]
  Noisy: [noisy]
  Constrained: [constrained]
  Mixed variables: [mixed]
  Sparse curvature: [sparse]
  Smooth:
    problems: [shifted-ellipsoid, shifted-rosenbrock, bbob-f6, bbob-f9, bbob-f10, bbob-f12]
    dims: [10, 30]
  Smooth at d = 100: {problems: ["*"], dims: [100]}
  Rugged: [bbob-f3, bbob-f15, bbob-f18, bbob-f21, bbob-f24, shifted-ackley, lennard-jones, radar]

control: lark
curve_dim: 100
analyses: [targets, data_profile]
# LARK was never run on these functions, with or without noise, while its defaults were chosen.
held_out: [
  sine-pair, shubert, muller-brown, bird, alpine-2, shekel-7, hartmann-6, noisy-muller-brown,
  noisy-hartmann-3, noisy-trid, hs65, rosen-suzuki, transformer, speed-reducer, reactor, hexagon,
  g19, ten-curves, beam-bending, concrete-beam, gear-train, mixed-hartmann, mixed-rosenbrock,
  elastica, torsion, bbob-f3, bbob-f6, bbob-f9, bbob-f12, bbob-f15, bbob-f18, bbob-f21, bbob-f24
  ]
