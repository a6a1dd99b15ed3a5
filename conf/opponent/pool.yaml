# One of several players is drawn for each game.
_target_: pool
sources: null  # a list of whatever check takes, as in [random,minimax,latest]
weights: null  # a number for each of them. null weighs them alike
