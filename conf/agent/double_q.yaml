defaults:
  - qlearn  # the same settings
  - _self_

_target_: tttlab.double_q
