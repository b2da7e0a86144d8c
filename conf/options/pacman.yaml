pacman:
  _target_: hrl.envs.pacman_options
