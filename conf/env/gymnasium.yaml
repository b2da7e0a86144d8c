# Further keys go to gymnasium.make.
_target_: hrl.envs.gymnasium
id: ???
gamma: 0.99
