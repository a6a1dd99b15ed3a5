defaults:
  - /presets/loading@_here_
  - _self_

_target_: tttlab.negamax
ties: random  # among equally good moves: lowest (field) or random
symmetry: true  # share values between rotated and mirrored boards
