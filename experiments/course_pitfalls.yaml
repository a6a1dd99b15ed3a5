# What does it cost to update at the wrong moment, or never to hear of a loss?
defaults:
  - override /agent: python

agent:
  eval_attrs:
    epsilon: 0

checkpoints: [1000, 10_000, 30_000]
seeds: 5

sweep:
  - agent.source=tttlab.course_examples:AtOnce,tttlab.course_examples:NextTurn
  - agent.source=tttlab.course_examples:NextTurn agent.tell_result=true rewards.loss=-2
