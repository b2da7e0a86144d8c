# Further keys go to gymnasium.make.
_target_: hrl.envs.live
id: ???
gamma: 0.99
view: null
