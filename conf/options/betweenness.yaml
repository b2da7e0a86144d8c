defaults:
  - primitives
  - _self_

betweenness:
  _target_: hrl.discovery.betweenness_options
  count: 8
  reach: null
  seed: 0
