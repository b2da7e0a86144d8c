_target_: hrl.envs.Landmarks
radius: 1.2
