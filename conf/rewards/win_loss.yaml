# The defaults of tttlab.Rewards: a win is worth as much as a loss costs.
#   win, draw, loss
#   step              for each move after which the player gets another turn
#   invalid           for taking a taken field, which ends the game
#   opponent_invalid  when the other player does so
