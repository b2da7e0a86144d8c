_target_: hrl.envs.four_rooms
goal: [7, 9]
start: [1, 1]
slip: 0.3333333333333333
gamma: 0.9
