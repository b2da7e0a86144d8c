_target_: hrl.SubgoalLearning
alpha: 0.1
