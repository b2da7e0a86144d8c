hallways:
  _target_: hrl.envs.hallway_options
