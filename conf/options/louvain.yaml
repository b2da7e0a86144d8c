defaults:
  - primitives
  - _self_

louvain:
  _target_: hrl.discovery.louvain_options
  resolution: 0.05
  seed: 0
