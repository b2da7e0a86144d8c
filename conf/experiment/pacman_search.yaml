# @package _global_
# Plain search, with the constraint, with options, and with both, at equal simulator steps.
defaults:
  - override /env: pacman
  - override /agent: mcts

agent:
  depth: 30
episodes: 1
seeds: 100
metric: part.won
jobs:
  - options=primitives,pacman agent.constraint=null,hrl.envs.avoid_ghosts agent.steps=100,1000
