# Does the score learner reach the published 84.5%, and would more games or exploration help?
defaults:
  - override /agent: score

episodes: 20_000
seeds: 1000
checkpoints: [1, 2, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 150, 200, 300, 500, 700, 1000, 1200,
  1500, 2100, 3000, 4500, 6000, 8250, 11_000, 15_000, 20_000, 30_000, 50_000, 100_000, 150_000]

sweep:
  - seat=first,second
  - episodes=200_000
  - episodes=200_000 seeds=100 agent.epsilon=0.01,0.1
