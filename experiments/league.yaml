# How many games does each learner need? No schedule here depends on the length of the run.
episodes: 300_000
seeds: 100
checkpoints: [100, 150, 200, 225, 250, 275, 300, 350, 400, 500, 600, 700, 850, 1000, 1500, 2000,
  3000, 5000, 7000, 10_000, 12_500, 15_000, 20_000, 25_000, 30_000, 35_000, 40_000, 50_000, 60_000,
  70_000, 85_000, 100_000, 125_000, 150_000, 175_000, 200_000, 250_000]

sweep:
  - agent=qlearn,sarsa,expected_sarsa,double_q agent.epsilon=0.3 agent.mask_illegal=true opponent=self,random
  - agent=td,score agent.epsilon=0.3 opponent=self,random
  - agent=menace opponent=self,random
  - agent=negamax episodes=10_000 opponent=self,random  # by then it has nothing left to learn
