primitives:
  _target_: hrl.primitives
