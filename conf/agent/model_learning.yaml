_target_: hrl.ModelLearning
rule: intra
alpha: 0.25
