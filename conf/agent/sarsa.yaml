# For its settings and their defaults: tttlab agent=sarsa --cfg job. See docs/agents.md.
defaults:
  - /presets/loading@_here_
  - _self_

_target_: tttlab.sarsa
