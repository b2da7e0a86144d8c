# @package _global_
# The three rules with Q or Sarsa modules, and with the predator module's reward times 10.
defaults:
  - override /env: food_predator
  - override /agent: modular

agent:
  alpha: 0.05
  epsilon: {_target_: hrl.Linear, start: 0.4, end: 0.0, steps: 500000}
steps: 1000000
seeds: 16
jobs:
  - agent.arbiter=greatest_mass,top_q,minimize_loss agent.learning=q,sarsa agent.scales.predator=1,10
  - agent.arbiter=arbi_q agent.scales.predator=1,10
  - agent=q_learning
