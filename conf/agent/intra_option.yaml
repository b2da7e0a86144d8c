defaults:
  - smdp_q
  - _self_

_target_: hrl.IntraOptionQLearning
primitives_only: false
