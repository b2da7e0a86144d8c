defaults:
  - primitives
  - _self_

reward_respecting:
  _target_: hrl.discovery.reward_respecting_options
  subgoals: null
  bonus: 1.0
  count: 8
  seed: 0
