_target_: hrl.MCTS
simulations: null # 1000, unless you give this, steps or seconds.
steps: null
seconds: null
depth: 50
backup: mean
exploration: 0.7071067811865476
rollout: options
rollout_depth: null
constraint: null
leaf: null
