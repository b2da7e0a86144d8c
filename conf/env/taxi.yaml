_target_: hrl.envs.gymnasium
id: Taxi-v4
gamma: 0.99
