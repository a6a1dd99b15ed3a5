# For its settings and their defaults: tttlab agent=minimax --cfg job. See docs/agents.md.
_target_: tttlab.minimax
