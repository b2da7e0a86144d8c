# @package _global_
# The six-room Q-learning tutorial. A seed fixes a run, so shorter runs are its beginnings.
defaults:
  - override /env: building
  - override /agent: q_learning

agent:
  alpha: 1.0
  epsilon: 0.9
seeds: 30
metric: steps
show: [q, paths, graph]
jobs:
  - episodes=1,2,5,100,1000,10000
  - episodes=10000 env.gamma=0
