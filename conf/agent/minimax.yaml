_target_: tttlab.minimax
ties: random  # among equally good moves: lowest (field) or random
noise: 0.0  # the chance of a random move
