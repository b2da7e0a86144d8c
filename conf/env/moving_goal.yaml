_target_: hrl.envs.MovingGoal
move_after: 1000
gamma: 0.99
