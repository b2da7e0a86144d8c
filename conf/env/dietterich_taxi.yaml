_target_: hrl.envs.taxi
fickle: false
gamma: 1.0
