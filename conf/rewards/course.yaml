# The rewards of the course project "Q-Learning for Tic-Tac-Toe", which names none for a loss.
win: 2.0
draw: 1.0
loss: 0.0
step: 0.0
invalid: -10.0
opponent_invalid: 0.0
