# For its settings and their defaults: tttlab agent=mcts --cfg job. See docs/networks.md.
_target_: tttlab.mcts
