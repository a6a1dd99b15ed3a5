# Join two edges. Its game.args are rows and columns (3).
