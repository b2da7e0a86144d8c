defaults:
  - primitives
  - _self_

random:
  _target_: hrl.discovery.random_options
  count: 8
  reach: null
  seed: 0
