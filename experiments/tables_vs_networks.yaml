# What is a network's generalisation worth as the game grows, and how exploitable does it stay?
defaults:
  - override /opponent: self

seed: 1000  # the network's defaults were tuned on other seeds
seeds: 10
checkpoints: [100, 300, 1000, 3000, 10_000, 30_000, 100_000, 300_000, 1_000_000]

# Each runs for its default length. The table has the league's settings.
sweep:
  - agent=dqn game=tictactoe,connect_four agent.hidden=128
  - agent=dqn game=connect_four game.columns=4 agent.hidden=128
  - agent=qlearn game=tictactoe,connect_four agent.mask_illegal=true agent.alpha=0.5 agent.gamma=0.9 agent.epsilon=0 agent.initial_value=0.25
  - agent=qlearn game=connect_four game.columns=4 agent.mask_illegal=true agent.alpha=0.5 agent.gamma=0.9 agent.epsilon=0 agent.initial_value=0.25
