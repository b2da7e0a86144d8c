# @package _global_
# Each way of discovering options, added to the primitives. It is no ranking: there is one goal, which
# the reward-respecting options see and the others do not, and one draw of each method.
env:
  goal: [11, 11]
  slip: 0
  gamma: 0.99
agent:
  alpha: 0.25
episodes: 100
max_episode_steps: 10000
jobs:
  - options=primitives,eigen,covering,betweenness,louvain,reward_respecting,random
