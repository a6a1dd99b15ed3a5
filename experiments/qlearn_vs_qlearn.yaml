# Two Q-learners train against each other. Do they end unbeatable?
defaults:
  - override /rewards: course
  - override /opponent: qlearn

opponent:
  alpha: ${agent.alpha}
  gamma: ${agent.gamma}
  epsilon: ${agent.epsilon}
  mask_illegal: ${agent.mask_illegal}

episodes: 700_000
checkpoints: 35
seeds: 100

sweep:
  - agent.alpha=0.1 agent.gamma=0.9 agent.epsilon=0.1 agent.mask_illegal=false,true
  - agent.epsilon=0.5 agent.mask_illegal=true
