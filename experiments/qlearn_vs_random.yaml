# The course's main task: a Q-learner against random, with seats swapped after every period.
defaults:
  - override /rewards: course

agent:
  alpha: 0.1
  gamma: 0.9
  epsilon: 0.1

episodes: 500_000
swap_every: 5000
window: 5000  # so that each checkpoint counts exactly one period
checkpoints: 100
seeds: 30

sweep:
  - agent.mask_illegal=false,true
