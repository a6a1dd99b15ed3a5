defaults:
  - /presets/exploring@_here_
  - /presets/loading@_here_
  - _self_

_target_: tttlab.score
epsilon: 0.0  # a constant chance of a random move, or linear
initial_value: 0.0
ties: lowest  # among equally good moves: lowest (field) or random
symmetry: false  # share scores between rotated and mirrored boards
