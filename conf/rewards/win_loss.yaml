win: 1.0
draw: 0.0
loss: -1.0
step: 0.0  # for each move after which the player gets another turn
invalid: -10.0  # for taking a taken field, which ends the game
opponent_invalid: 0.0  # when the other player does so
