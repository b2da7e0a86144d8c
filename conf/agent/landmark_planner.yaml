_target_: hrl.envs.LandmarkPlanner
interrupt: false
