_target_: hrl.SMDPQLearning
alpha: 0.125
epsilon: 0.1
temperature: null
initial_q: 0.0
interrupt: false
view: null
