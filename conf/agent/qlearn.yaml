defaults:
  - /presets/exploring@_here_
  - /presets/loading@_here_
  - _self_

_target_: tttlab.qlearn
alpha: visits  # a constant step size, or visits: an entry's visit count to the power -alpha_power
alpha_power: 0.7
gamma: 1.0  # the discount per own move
epsilon: linear  # a constant chance of a random move, or linear
initial_value: 0.0
mask_illegal: false  # true: choices and targets skip taken fields. false: it must learn the rules
ties: random  # among equally good moves: lowest (field) or random
symmetry: false  # share values between rotated and mirrored boards
