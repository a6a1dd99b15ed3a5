# How long does the score learner take to draw 1,000 games in a row against a perfect player?
defaults:
  - override /agent: score
  - override /opponent: minimax

episodes: 10_000
checkpoints: 200
seeds: 300

sweep:
  - seat=first,second,alternate
  - agent=minimax opponent=random episodes=1000 checkpoints=1 seeds=1 agent.ties=random,lowest
