_target_: hrl.envs.building
gamma: 0.8
at_goal: continue
