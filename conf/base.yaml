defaults:
  - _self_
  - env: four_rooms
  - options: primitives
  - agent: smdp_q
  - experiment: null

episodes: null          # The budget of each run. If neither is given: 1000 episodes or,
steps: null             # in a continuing simulator, a million primitive steps.
seeds: 30               # A count or a list.
max_episode_steps: null # A time limit; by default the world's own.
evaluate_every: null    # Primitive steps between evaluations of the greedy policy.
evaluation_episodes: 10 # Episodes to sample for each, in a world that is not an MDP.
window: 1000            # Steps in a logged row, in a world that cannot end.
workers: null           # Threads; by default one per core.
leave_out: []           # Fields of the agent, such as large buffers, that the study need not keep.
start_from: null        # A study whose runs go on, for this further budget.
callback: null          # A function's dotted name, or a _target_, that is given the new rows.
tensorboard: false      # Whether to write them into the study's folder tensorboard/.

out: null               # The study folder; by default results/<experiment or env>.
name: null              # The agent's name in tables; by default its config's.
metric: null            # What to print and plot; by default the one that suits the world.
measure: auc            # What a sweeper gets as a job's score: first, auc or final.
x: null                 # The plot's axis: episodes or steps.
show: []                # More to print or draw for each job.
jobs: null              # An experiment's jobs, each as the overrides of a command line.

hydra:
  help:
    header: |
      hrl: hierarchical reinforcement learning with options.

        hrl experiment=four_rooms
        hrl env=four_rooms options=both agent.alpha=0.25 seeds=20 episodes=200 out=study
        hrl -m options=primitives,hallways,both agent.alpha=0.125,0.25 out=study
