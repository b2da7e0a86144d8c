defaults:
  - primitives
  - _self_

eigen:
  _target_: hrl.discovery.eigenoptions
  count: 8
  gamma: 0.9
  seed: 0
