_target_: hrl.read_map
path: ???
slip: 0.0
gamma: 0.9
legend: null
step_reward: 0.0
start: null
goal: null
