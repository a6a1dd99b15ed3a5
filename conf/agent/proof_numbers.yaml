defaults:
  - /presets/loading@_here_
  - _self_

_target_: tttlab.proof_numbers
symmetry: true  # share what is proved between rotated and mirrored boards
