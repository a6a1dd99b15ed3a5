defaults:
  - /presets/loading@_here_
  - _self_

_target_: tttlab.menace
symmetry: true  # one box for all rotated and mirrored boards, as Michie had
