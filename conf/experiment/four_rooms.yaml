# @package _global_
# Figure 6 of Sutton, Precup and Singh (1999), with the paper's step sizes.
episodes: 1000
seeds: 100
jobs:
  - env.goal=[7,9] options=primitives agent.alpha=0.125
  - env.goal=[7,9] options=hallways agent.alpha=0.0625
  - env.goal=[7,9] options=both agent.alpha=0.125
  - env.goal=[9,9] options=primitives agent.alpha=0.125
  - env.goal=[9,9] options=hallways agent.alpha=0.125
  - env.goal=[9,9] options=both agent.alpha=0.25
