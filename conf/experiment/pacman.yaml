# @package _global_
# A flat learner, SMDP Q-learning over the four options, and each arbiter.
defaults:
  - override /env: pacman

agent:
  alpha: 0.05
  epsilon: {_target_: hrl.Linear, start: 0.2, end: 0.0, steps: 2000000}
steps: 4000000
seeds: 16
metric: part.won
jobs:
  - agent=smdp_q options=primitives,pacman
  - agent=modular agent.arbiter=greatest_mass,top_q,minimize_loss,negotiated_w,arbi_q
