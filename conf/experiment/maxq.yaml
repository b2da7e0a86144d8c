# @package _global_
# Dietterich (2000) on fickle Taxi. The flat learner's temperature falls by 0.9879 an episode.
defaults:
  - override /env: dietterich_taxi

env:
  fickle: true
steps: 150000
seeds: 100
jobs:
  - agent=maxq
  - agent=maxq agent.hierarchy.abstraction=false agent.alpha=0.5
  - >-
    agent=q_learning agent.alpha=0.25 agent.initial_q=0.123 agent.view=hrl.envs.taxi_view
    agent.epsilon=null agent.temperature={_target_:hrl.Exponential,start:50,end:6.9e-15,episodes:3000}
