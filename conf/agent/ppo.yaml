# For its settings and their defaults: tttlab agent=ppo --cfg job. See docs/networks.md.
defaults:
  - /presets/loading@_here_
  - _self_

_target_: tttlab.ppo
