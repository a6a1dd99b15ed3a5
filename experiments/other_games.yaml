# Do the league's lessons hold on other games? Its four fastest learners, with its settings.
defaults:
  - override /opponent: self

seeds: 10
checkpoints: [10, 15, 20, 30, 40, 50, 70, 100, 150, 200, 300, 400, 500, 700, 1000, 1500, 2000, 3000,
  4000, 5000, 7000, 10_000, 15_000, 20_000, 30_000, 40_000, 50_000, 70_000, 100_000, 150_000,
  200_000, 300_000, 400_000]

sweep:
  - agent=proof_numbers,negamax game=tictactoe,misere,connect_three,three_by_four,nim,hex,dots_and_boxes agent.symmetry=true episodes=20000
  - agent=proof_numbers,negamax game=tictactoe,misere,connect_three,three_by_four,nim,hex,dots_and_boxes agent.symmetry=false episodes=100000
  - agent=td game=tictactoe,misere,connect_three,three_by_four,nim,hex,dots_and_boxes agent.symmetry=true agent.alpha=0.5 agent.gamma=0.9 agent.epsilon=0 agent.initial_value=0.25 episodes=100000
  - agent=td game=tictactoe,misere,connect_three,three_by_four,nim,hex,dots_and_boxes agent.symmetry=false agent.alpha=0.5 agent.gamma=0.9 agent.epsilon=0 agent.initial_value=0.25 episodes=500000
  - agent=qlearn game=tictactoe,misere,connect_three,three_by_four,nim,hex,dots_and_boxes agent.symmetry=true agent.alpha=0.5 agent.gamma=0.9 agent.epsilon=0 agent.initial_value=0.25 agent.mask_illegal=true episodes=100000
  - agent=qlearn game=tictactoe,misere,connect_three,three_by_four,nim,hex,dots_and_boxes agent.symmetry=false agent.alpha=0.5 agent.gamma=0.9 agent.epsilon=0 agent.initial_value=0.25 agent.mask_illegal=true episodes=500000
