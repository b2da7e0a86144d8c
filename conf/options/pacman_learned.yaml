pacman:
  _target_: hrl.learn_options
  options: {_target_: hrl.envs.pacman_options, _partial_: true}
  steps: 2000000
  seed: 0
