# What alpha, gamma, epsilon and the loss reward do to a Q-learner that plays random.
agent:
  mask_illegal: true

episodes: 100_000
checkpoints: [1000, 10_000, 30_000, 100_000, 300_000, 1_000_000]
seeds: 20

sweep:
  - agent.alpha=0.01,0.03,0.1,0.3,1 agent.epsilon=0.01,0.1,0.3,1
  - agent.alpha=0.1 agent.epsilon=0.3 agent.gamma=0,0.5,0.9,0.99
  - episodes=2_000_000 rewards.loss=0,-1,-2,-5,-20
