# Runs your own class, with no sandbox. See docs/own-agent.md.
defaults:
  - /presets/loading@_here_
  - /presets/uncompiled@_global_
  - _self_
  - override /rewards@_global_.rewards: course

_target_: tttlab.python
source: null  # my_player.py:MyPlayer, or my_package.players:MyPlayer
args: {}  # for the constructor, after the symbol: agent.args.alpha=0.1
eval_attrs: {}  # set on the copy that is asked for the policy: agent.eval_attrs.epsilon=0
