# The agent plays and learns both sides. Every file in conf/agent/ is an opponent too.
_target_: self
