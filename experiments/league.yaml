# How many games against itself does each learner need to become unbeatable?
defaults:
  - override /opponent: self

seeds: 100
checkpoints: [50, 75, 100, 110, 120, 130, 140, 145, 150, 160, 170, 185, 200, 225, 250, 275, 300, 350,
  400, 450, 500, 550, 600, 700, 800, 900, 1000, 1100, 1250, 1500, 1750, 2000, 2250, 2500, 3000, 3500,
  4000, 4500, 5000, 6000, 7000, 8000, 9000, 10_000, 12_500, 15_000, 17_500, 20_000, 25_000, 30_000,
  40_000, 50_000, 60_000, 70_000, 85_000]

# reports/league_search.py prints these lines. It tunes on other seeds than the league's.
sweep:
  - agent=proof_numbers agent.symmetry=true episodes=20000
  - agent=proof_numbers agent.symmetry=false episodes=100000
  - agent=negamax agent.symmetry=true agent.ties=random episodes=20000
  - agent=negamax agent.symmetry=false agent.ties=random episodes=100000
  - agent=td agent.symmetry=true agent.alpha=0.5 agent.gamma=0.9 agent.epsilon=0 agent.initial_value=0.25 agent.ties=random episodes=20000
  - agent=td agent.symmetry=false agent.alpha=0.5 agent.gamma=0.9 agent.epsilon=0 agent.initial_value=0.25 agent.ties=random episodes=100000
  - agent=qlearn agent.symmetry=true agent.alpha=0.5 agent.gamma=0.9 agent.epsilon=0 agent.initial_value=0.25 agent.ties=random agent.mask_illegal=true episodes=20000
  - agent=qlearn agent.symmetry=false agent.alpha=0.5 agent.gamma=0.9 agent.epsilon=0 agent.initial_value=0.25 agent.ties=random agent.mask_illegal=true episodes=100000
  - agent=expected_sarsa agent.symmetry=true agent.alpha=0.5 agent.gamma=0.9 agent.epsilon=0 agent.initial_value=0.25 agent.ties=random agent.mask_illegal=true episodes=20000
  - agent=expected_sarsa agent.symmetry=false agent.alpha=0.5 agent.gamma=0.9 agent.epsilon=0 agent.initial_value=0.25 agent.ties=random agent.mask_illegal=true episodes=100000
  - agent=sarsa agent.symmetry=true agent.alpha=0.5 agent.gamma=0.9 agent.epsilon=0 agent.initial_value=0.25 agent.ties=random agent.mask_illegal=true episodes=20000
  - agent=sarsa agent.symmetry=false agent.alpha=0.5 agent.gamma=0.9 agent.epsilon=0 agent.initial_value=0.25 agent.ties=random agent.mask_illegal=true episodes=100000
  - agent=double_q agent.symmetry=true agent.alpha=0.5 agent.gamma=1 agent.epsilon=0.1 agent.initial_value=0.25 agent.ties=random agent.mask_illegal=true episodes=20000
  - agent=double_q agent.symmetry=false agent.alpha=0.25 agent.gamma=1 agent.epsilon=0.3 agent.initial_value=0.25 agent.ties=lowest agent.mask_illegal=true episodes=100000
  - agent=score agent.symmetry=true agent.epsilon=0.3 agent.initial_value=0 agent.ties=random episodes=20000
  - agent=score agent.symmetry=false agent.epsilon=1 agent.initial_value=0 agent.ties=lowest episodes=100000
  - agent=menace agent.symmetry=true episodes=20000
  - agent=menace agent.symmetry=false episodes=100000
