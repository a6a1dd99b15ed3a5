# 3×3, and three in a row wins. Every game of marks in a row has these keys:
#   rows, columns  the board
#   line           how many marks in a row end the game
#   gravity        a move names a column, and the mark falls to its lowest free field
#   misere         whoever completes a line loses
