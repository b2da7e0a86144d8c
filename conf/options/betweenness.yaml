defaults:
  - primitives
  - _self_

betweenness:
  _target_: hrl.discovery.betweenness_options
  count: null
  reach: null
  seed: 0
