# How do 1,000 games between two random players end?
defaults:
  - override /agent: random

seat: first
episodes: 1000
checkpoints: 1
seeds: 1000
