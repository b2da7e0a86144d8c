defaults:
  - primitives
  - _self_

betweenness:
  _target_: hrl.discovery.betweenness_options
  count: 8
  seed: 0
