# @package _global_
# Gymnasium's Taxi, with its time limit of 200 steps.
defaults:
  - override /env: taxi
  - override /agent: q_learning

episodes: 2000
seeds: 30
jobs:
  - agent.alpha=0.125,0.5,1.0
