# @package _global_
# Bacon, Harb and Precup (2017). With one option and a baseline, option-critic is actor-critic.
# The first three lines have the authors' settings, and the last two baselines that explore more.
defaults:
  - override /env: moving_goal

episodes: 2000
seeds: 100
metric: discounted_reward
jobs:
  - agent=option_critic agent.n_options=4,8 agent.baseline=false
  - agent=option_critic agent.n_options=1 agent.max_policy_step=null
  - agent=sarsa agent.alpha=0.5 agent.epsilon=null agent.temperature=0.01
  - agent=option_critic agent.n_options=1 agent.max_policy_step=null agent.temperature=0.3
  - agent=sarsa agent.alpha=0.5 agent.epsilon=0.1
