_target_: hrl.envs.FoodPredator
slip: 0.1
gamma: 0.9
