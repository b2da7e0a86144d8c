# @package _global_
# With the goal inside a room, the hallway options alone cannot reach the optimum.
env:
  goal: [9, 9]
agent:
  alpha: {_target_: hrl.VisitCount, omega: 0.7}
  epsilon: 0.3
steps: 1000000
evaluate_every: 10000
metric: value
jobs:
  - options=primitives,hallways,both
