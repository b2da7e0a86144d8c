_target_: hrl.ModelBasedLearning
backups: 10
epsilon: 0.1
temperature: null
initial_q: 0.0
interrupt: false
