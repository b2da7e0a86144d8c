_target_: hrl.MAXQ
hierarchy:
  _target_: hrl.envs.taxi_hierarchy
  abstraction: true
alpha: 0.25
temperature: 50
epsilon: null
initial_q: 0.123
