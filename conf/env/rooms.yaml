_target_: hrl.envs.rooms
size: 5
rows: 2
columns: 2
goal: corner
start: [1, 1]
slip: 0.3333333333333333
gamma: 0.9
