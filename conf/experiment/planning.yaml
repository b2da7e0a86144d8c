# @package _global_
# Figures 4 and 5 of Sutton, Precup and Singh (1999), with the true models.
defaults:
  - override /agent: exact

show: [optimum, sweeps]
jobs:
  - env.goal=[7,9] options=primitives,hallways
  - env.goal=[9,9] options=primitives,both
