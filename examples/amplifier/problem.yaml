# The common-emitter amplifier with the lowest supply power that meets its specification.
# Needs ngspice. Run: eldr run problem.yaml
name: amplifier
variables:
  collector_ohm: {low: 1000, high: 30000, log: true}
  emitter_ohm: {low: 20, high: 2000, log: true}
  bias_ohm: {low: 20000, high: 500000, log: true}
  base_volt: [0.7, 1.5]
constraints: [gain, bandwidth, swing]
outputs: [gain_db, bandwidth_mhz]
command: ngspice -b {input}
template: amplifier.cir
timeout: 1 min
budget: 100
seed: 0
