_target_: hrl.envs.PacMan
maze: small
chase: 0.8
speed: 0.6
edible_steps: 30
gamma: 0.95
