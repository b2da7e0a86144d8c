defaults:
  - primitives
  - _self_

covering:
  _target_: hrl.discovery.covering_options
  count: 8
  seed: 0
