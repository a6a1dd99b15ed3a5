# Whom is it best to learn from? The two measures of a project of EPFL's course CS-456.
episodes: 20_000
seeds: 30
checkpoints: 80
against: [minimax]

sweep:
  - agent=qlearn agent.alpha=0.05 agent.gamma=0.99 agent.mask_illegal=true agent.epsilon_start=0.8 agent.epsilon_end=0.1 opponent=minimax opponent.noise=0,0.2,0.5,1
  - agent=qlearn agent.alpha=0.05 agent.gamma=0.99 agent.mask_illegal=true agent.epsilon_start=0.8 agent.epsilon_end=0.1 opponent=self,past
  - agent=qlearn agent.alpha=0.05 agent.gamma=0.99 agent.mask_illegal=true agent.epsilon_start=0.8 agent.epsilon_end=0.1 opponent=pool opponent.sources=[random,minimax]
  - agent=dqn agent.hidden=[128,128] agent.gamma=0.99 opponent=minimax opponent.noise=0.5 seeds=10
