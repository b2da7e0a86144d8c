defaults:
  - smdp_q
  - _self_

_target_: hrl.ReplayQLearning
replays: 4
capacity: 10000
