defaults:
  - qlearn  # the same settings
  - _self_

_target_: tttlab.expected_sarsa
