# What does it cost to update at the wrong moment, or never to hear of a loss?
defaults:
  - override /agent: python

agent:
  eval_attrs:
    epsilon: 0
  samples: 2  # without exploration these classes always answer the same

checkpoints: [3000, 20_000]
seeds: 20

sweep:
  - agent.source=tttlab.course_examples:AtOnce,tttlab.course_examples:NextTurn
  - agent.source=tttlab.course_examples:NextTurn agent.tell_result=true rewards.loss=-2
