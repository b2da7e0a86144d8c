# @package _global_
# Bacon, Harb and Precup (2017). With one option and a baseline, option-critic is actor-critic.
defaults:
  - override /env: moving_goal

episodes: 2000
seeds: 100
metric: discounted_reward
jobs:
  - agent=option_critic agent.n_options=4,8
  - agent=option_critic agent.n_options=1 agent.baseline=true
  - agent=sarsa agent.alpha=0.5 agent.epsilon=null agent.temperature=0.01
