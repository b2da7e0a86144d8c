landmarks:
  _target_: hrl.envs.landmark_options
