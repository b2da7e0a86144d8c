_target_: hrl.envs.Bunny
slip: 0.1
gamma: 0.9
