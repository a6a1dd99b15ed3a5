# Plays a given policy, and never learns.
_target_: fixed
source: null  # whatever check takes: a run, a bot's file, a table, minimax or random
noise: 0.0  # the chance of a random legal move instead
